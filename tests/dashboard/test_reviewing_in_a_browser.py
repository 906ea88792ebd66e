"""Relire and Explorer in Chromium, with two people at once: what is saved is what was on screen."""

import csv
import re

import pytest
from playwright.sync_api import expect

from freemind_dagster.review import decisions
from freemind_dagster.storage.journal import reviews
from tests.support.browser import choose, chromium, settle, sign_in, window
from tests.support.reviewing import BILLING, DOUBT, FAIL, MILD_DOUBT, SURE, UNTYPED, WARN, current, labels_of

pytestmark = pytest.mark.slow

# What Chromium receives from keyboards that Playwright's own doesn't imitate.
AZERTY_1 = {"key": "&", "code": "Digit1", "windowsVirtualKeyCode": 49}
AZERTY_SHIFT_1 = {"key": "1", "code": "Digit1", "windowsVirtualKeyCode": 49, "modifiers": 8}
KEYPAD_2 = {"key": "2", "code": "Numpad2", "windowsVirtualKeyCode": 98, "isKeypad": True}
KEYPAD_ARROW = {"key": "ArrowDown", "code": "Numpad2", "windowsVirtualKeyCode": 40, "isKeypad": True}
AZERTY_A = {"key": "a", "code": "KeyQ", "windowsVirtualKeyCode": 65}
AZERTY_Q = {"key": "q", "code": "KeyA", "windowsVirtualKeyCode": 81}
HELD_A = {"key": "a", "code": "KeyA", "windowsVirtualKeyCode": 65, "autoRepeat": True}


def strike(page, key):
    keyboard = page.context.new_cdp_session(page)
    for kind in ("keyDown", "keyUp"):
        keyboard.send("Input.dispatchKeyEvent", {"type": kind, **key})


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true").first


def reading(page, words):
    expect(page.locator(".fm-main").first).to_contain_text(words)
    settle(page)


def row(page, words):
    return page.locator("[class*=st-key-row-]", has_text=words)


def tick(page, words):
    row(page, words).get_by_test_id("stCheckbox").locator("label").click()


def recorded(home):
    """Every line of the journal, so that a decision recorded twice shows."""
    return [(line["id"], line["reviewer"], line["type_probleme"]) for line in reviews.since(home.home.journal, 0)]


def test_one_press_is_one_decision_and_one_undo_on_any_keyboard_where_the_key_is_shown(queue_home, address):
    machine = current(queue_home)
    with chromium(address, 1280, 800) as (page, _):
        page.goto(f"{address}/review")
        reading(page, "coupé & personne")
        expect(button(page, "Accepter")).to_be_disabled()  # its sentiment is missing
        page.keyboard.press("p")
        reading(page, "bande de voleurs")

        # From inside the page, so that the three presses are close together however busy the machine is.
        page.evaluate("for (const key of 'aau') document.body.dispatchEvent(new KeyboardEvent('keydown', {key}))")
        page.get_by_text("1 décision annulée").wait_for()
        reading(page, "bande de voleurs")
        assert recorded(queue_home) == [(WARN, "Alice", "facturation"), (WARN, "Alice", None)]

        strike(page, AZERTY_A)
        reading(page, "plus de RESEAU")
        for key, saved in ((AZERTY_1, "abonnement"), (AZERTY_SHIFT_1, "abonnement"), (KEYPAD_2, "facturation")):
            for idle in (AZERTY_Q, HELD_A, KEYPAD_ARROW):
                strike(page, idle)
            strike(page, key)
            reading(page, "la box redémarre")
            page.keyboard.press("u")
            reading(page, "plus de RESEAU")
            assert recorded(queue_home)[-2:] == [(DOUBT, "Alice", saved), (DOUBT, "Alice", None)]

        page.get_by_placeholder("Note").press_sequentially("au 1 près")
        button(page, "Accepter").dblclick()
        reading(page, "la box redémarre")
        assert decisions.history(queue_home.home.journal, DOUBT)[-1].note == "au 1 près"
        page.keyboard.press("p")
        reading(page, "ça ne va pas du tout")
        expect(page.locator(".fm-chips").first).to_contain_text("Autre")
        page.keyboard.press("a")
        page.locator(".fm-main", has_text="ça ne va pas du tout").first.wait_for(state="detached")
        assert labels_of(current(queue_home)[UNTYPED]) == labels_of(machine[UNTYPED])

        # Neither the explorer's list nor another tweet shows what U would undo.
        before = recorded(queue_home)
        page.get_by_test_id("stSidebarNav").get_by_text("Explorer").click()
        button(page, "Annuler ma dernière décision").wait_for()
        row(page, "plus de fibre").wait_for()
        settle(page)
        page.keyboard.press("u")
        settle(page)
        button(row(page, "plus de fibre"), "Ouvrir").click()
        reading(page, "plus de fibre")
        page.keyboard.press("u")
        settle(page)
        page.keyboard.press("a")
        page.get_by_role("heading", name="Décisions").wait_for()
        assert recorded(queue_home) == [*before, (SURE, "Alice", "panne")]
        assert len(before) == 11


def test_two_people_each_have_a_name_their_own_ticks_and_their_own_undo(queue_home, address):
    with chromium(address, 1280, 800, reviewer=None) as (zoe, _):
        karim = window(zoe.context.browser, address, None, 390, 844)
        for page, name in ((zoe, "Zoé"), (karim, "Karim")):
            page.goto(f"{address}/review")
            sign_in(page, name)
            page.get_by_text("En lot", exact=True).click()
        tick(zoe, "plus de RESEAU")
        tick(zoe, "la box redémarre")
        button(zoe, "Accepter 2 tweets").wait_for()

        # One tweet above hers leaves the queue, and one of hers is decided otherwise.
        tick(karim, "bande de voleurs")
        tick(karim, "la box redémarre")
        choose(karim, "Type de problème", "Résiliation")
        button(karim, "Corriger 2 tweets").click()
        button(karim, "Annuler mon lot de 2").wait_for()

        tick(zoe, "ça ne va pas du tout")
        expect(row(zoe, "la box redémarre")).to_contain_text("Décidé entre-temps par Karim")
        zoe.set_viewport_size({"width": 1280, "height": 400})
        zoe.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
        expect(zoe.get_by_role("heading", name="Relire")).not_to_be_in_viewport()
        button(zoe, "Accepter 3 tweets").click()
        expect(zoe.get_by_text(f"Tweet {MILD_DOUBT} : Karim a décidé")).to_be_in_viewport()
        karims = [(WARN, "Karim", "resiliation"), (MILD_DOUBT, "Karim", "resiliation")]
        assert recorded(queue_home) == [*karims, (DOUBT, "Zoé", "panne"), (UNTYPED, "Zoé", "autre")]

        karim.reload()
        button(karim, "Annuler mon lot de 2").click()
        karim.get_by_text("2 décisions annulées").wait_for()
        decided = {id for id, tweet in current(queue_home).items() if tweet["label_source"] == "human"}
        assert decided == {DOUBT, UNTYPED}

        button(zoe, "Se déconnecter").click()
        expect(zoe.get_by_role("textbox", name="Votre nom")).to_have_value("")
        zoe.wait_for_function("!document.cookie.includes('freemind_reviewer')")
        zoe.reload()
        sign_in(zoe, "Inès")
        expect(button(zoe, "Annuler ma dernière décision")).to_be_disabled()


def test_the_explorer_shows_every_filter_keeps_the_place_and_exports_the_current_rows(queue_home, address):
    with chromium(address, 1280, 500) as (page, _):
        page.goto(f"{address}/explore?type_probleme=panne,facturation,resiliation,information")
        chosen = page.locator(".st-key-filter_type_probleme")
        for name in ("Panne", "Facturation", "Résiliation", "Information"):
            expect(chosen.get_by_text(name, exact=True)).to_be_in_viewport(ratio=1)

        for go_back in (button(page, "Retour à la liste").click, page.go_back):
            button(row(page, "coupé & personne"), "Ouvrir").click()
            expect(button(page, "Retour à la liste")).to_be_in_viewport()
            reading(page, "coupé & personne")
            go_back()
            expect(row(page, "coupé & personne")).to_be_in_viewport()
            settle(page)

        button(page, "Exporter").click()
        page.get_by_role("menuitem", name="CSV pour tableur").click()
        button(page, "Télécharger tweets.csv").wait_for()
        settle(page)
        decisions.decide(queue_home.home.journal, {FAIL: BILLING}, reviewer="Bob", seen=0)
        with page.expect_download() as waiting:
            button(page, "Télécharger tweets.csv").click()
        with waiting.value.path().open(encoding="utf-8-sig", newline="") as file:
            types = {line["id"]: line["type_probleme"] for line in csv.DictReader(file, delimiter=";")}
        assert (types[FAIL], types[SURE]) == ("facturation", "panne")

        page.goto(f"{address}/triage?day=2024-03-03")
        page.get_by_role("link", name="Ouvrir").click()
        page.get_by_role("link", name="Retour à « Par jour »").click()
        expect(page).to_have_url(re.compile(r"/triage\?day=2024-03-03$"))
        page.get_by_text("Dimanche 3 mars 2024").wait_for()
