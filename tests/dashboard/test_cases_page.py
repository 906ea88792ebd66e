import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import HOSTILE, chromium, click, open_view, settle, shown, window
from tests.support.cases import case_of, change, dossier, groups, listed, load, said

pytestmark = pytest.mark.slow

TEXT = "sans internet depuis 9 jours " + HOSTILE.format(port=9)


def test_two_people_work_the_queue_by_keyboard(home, address):
    load(
        home,
        said(101, "03-04", "anne", "la téléassistance de ma mère est coupée"),
        said(102, "03-04", "bruno", TEXT),
        said(103, "03-04", "carl", "connexion de merde"),
    )
    with chromium(address) as (alice, strays):

        def press(key, then):
            settle(alice)
            alice.keyboard.press(key)
            expect(alice.locator(".st-key-case-open")).to_contain_text(then)

        bob = window(alice.context.browser, address, "Bob")
        alice.goto(address)
        bob.goto(f"{address}/cases?case=101")
        for page in (alice, bob):
            expect(page.locator(".fm-case-name")).to_have_text("@anne")
        press("p", "Alice l’a pris")
        bob.get_by_role("button", name="Prendre").click()
        expect(bob.get_by_text("Entre-temps, Alice l’a pris")).to_be_visible()
        bob.close()

        settle(alice)
        alice.keyboard.press("n")
        alice.keyboard.type("rappeler ce jour")
        press("Enter", "Alice a noté : rappeler ce jour")
        alice.keyboard.press("Escape")
        press("t", TEXT)
        press("u", "@anne")
        press("j", TEXT)
        press("j", "connexion de merde")
        alice.locator("[class*=st-key-case-card-]", has_text="@bruno").click()
        expect(alice.locator(".fm-case-name")).to_have_text("@bruno")
        settle(alice)
        assert strays == []

        # The browser stops the request, so nothing leaves the machine.
        alice.keyboard.press("e")
        alice.keyboard.press("Control+a")
        alice.keyboard.type("Remboursé & merci")
        alice.keyboard.press("Escape")
        with alice.context.expect_event("request", lambda request: "intent" in request.url) as sent:
            alice.keyboard.press("x")
        assert parse_qs(urlsplit(sent.value.url).query) == {"in_reply_to": ["102"], "text": ["Remboursé & merci"]}
        expect(alice.get_by_text(re.compile("sera publique, et elle parle d’argent"))).to_be_visible()
        press("a", "connexion de merde")
    assert [(case["status"], case["owner"]) for case in listed(home)] == [
        ("ouvert", "Alice"),
        ("en_attente", None),
        ("ouvert", None),
    ]
    assert [one["note"] for one in dossier(home, 101).history if one["note"]] == ["rappeler ce jour"]


def test_a_case_is_split_and_merged_and_a_wrong_address_or_template_stops_nothing(home, monkeypatch):
    load(home, said(101, "03-04"), said(102, "03-05"))
    (home.root / "replies.toml").write_text('[motif]\naucun = "Remboursé demain"', encoding="utf-8")
    app = open_view("cases", home, monkeypatch, case="inconnu", page="99", view="autre", incident="x")
    assert "Ce dossier n’existe pas" in shown(app)
    assert "replies.toml" in shown(app)
    app.multiselect[0].select("102")
    click(app, "Scinder")
    assert groups(home) == [["101"], ["102"]]
    click(app, "Fusionner")
    assert groups(home) == [["101", "102"]]


def test_an_incidents_cases_are_resolved_together_but_for_a_colleagues(march_home, monkeypatch):
    incident = march_home.rows("FROM incidents ORDER BY authors DESC")[0]
    theirs = incident["tweet_ids"][0]
    change(march_home, theirs, "Bob", owner="Bob")
    app = open_view("cases", march_home, monkeypatch, incident=incident["incident_id"])
    click(app, "Tout résoudre")
    assert len(listed(march_home, "resolved", incident=incident["incident_id"])) == incident["authors"] - 1
    assert case_of(march_home, theirs)["status"] != "resolu"
    click(app, "Annuler")
    assert listed(march_home, "resolved", incident=incident["incident_id"]) == []
