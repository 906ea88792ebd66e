"""Synthèses and Incidents, in two real browsers at once."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.debate.stage import until
from tests.support import crowds
from tests.support.browser import chromium, dashboard, settle, window

pytestmark = pytest.mark.slow

DAY, NEXT_DAY = "2024-03-20", "2024-03-21"


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_a_brief_is_saved_as_it_was_on_screen_and_reaches_duckdb(march_home):
    with dashboard(march_home) as address, chromium(address, width=1280) as (alice, _):
        bob = window(alice.context.browser, address, "Bob", width=390)
        for page in (alice, bob):
            page.goto(f"{address}/briefs?day={DAY}")
            expect(page.get_by_text("BROUILLON")).to_be_visible()
        note = alice.get_by_role("textbox", name="Note")
        note.fill("Vu avec le réseau")
        press(alice, "Après")
        expect(alice.get_by_role("heading", name="jeudi 21 mars")).to_be_visible()
        expect(note).to_have_value("")
        settle(alice)
        press(alice, "Rejeter")
        expect(alice.get_by_text("REJETÉE par Alice")).to_be_visible()
        press(alice, "Avant")
        expect(note).to_have_value("Vu avec le réseau")

        alice.get_by_role("tab", name="Valider").click()
        settle(alice)
        # With no pause between them.
        alice.get_by_text("Clients distincts :").click()
        alice.get_by_text("Garder").last.click()
        alice.get_by_text("Tweets utiles au support :").click()
        press(alice, "Approuver")
        expect(alice.get_by_text(re.compile("Approuvée par Alice.*Vu avec le réseau"))).to_be_visible()

        press(bob, "Rejeter")
        expect(bob.get_by_text("Conflit : Alice a décidé avant vous")).to_be_visible()
        press(bob, "Garder sa décision")
        expect(bob.get_by_text("Conflit")).to_have_count(0)

        bob.goto(f"{address}/briefs?day=2024-03-19")
        alice.goto(f"{address}/briefs?day=2024-03-19")
        expect(bob.get_by_text("BROUILLON")).to_be_visible()
        press(alice, "Rejeter")
        expect(alice.get_by_text("REJETÉE par Alice")).to_be_visible()
        press(bob, "Approuver")
        press(bob, "La remplacer par la mienne")
        expect(bob.get_by_text("Approuvée par Bob")).to_be_visible()

    def decided():
        rows = march_home.rows("SELECT day::VARCHAR AS day, status FROM daily_briefs WHERE status <> 'draft'")
        return {row["day"]: row["status"] for row in rows}

    until(lambda: decided() == {"2024-03-19": "approved", DAY: "approved", NEXT_DAY: "rejected"}, 300)
    brief = json.loads(march_home.value(f"SELECT brief FROM daily_briefs WHERE day = '{DAY}'"))
    assert sorted(key.partition(":")[0] for key in brief["struck"]) == ["authors", "tweet", "useful"]
    assert (brief["decision"]["reviewer"], brief["decision"]["note"]) == ("Alice", "Vu avec le réseau")


def test_incidents_sort_by_date_and_the_chosen_one_is_in_the_url(march_home, address):
    later = [*crowds.quiet("2024-04-07", 4), *crowds.burst("2024-04-09 19", 15)]
    march_home.load(later, labeller=crowds.labeller())
    with chromium(address, width=1280) as (page, _):
        page.goto(f"{address}/incidents")
        expect(page.get_by_role("heading", name="9 avril 2024")).to_be_visible()
        settle(page)
        # The table is a canvas. As text, 09/04 would sort before 20/03.
        table = page.get_by_test_id("stDataFrame")
        table.click(position={"x": 100, "y": 17}, delay=100)
        expect(table.locator("tbody tr").first).to_contain_text("2024-03-20")
        table.click(position={"x": 30, "y": 50}, delay=100)
        expect(page).to_have_url(re.compile("incident=2024-03-20T20"))
        page.reload()
        expect(page.get_by_role("heading", name="20 mars 2024")).to_be_visible()
