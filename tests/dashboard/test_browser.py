"""A support lead's first morning, in Chromium, with a real server and real runs."""

import csv
import re
import socket
import time

import pytest
from playwright.sync_api import expect

from freemind_dagster.dashboard.serving import jobs
from tests.support.browser import HOSTILE, choose, chromium, dashboard, settle, sign_in
from tests.support.exports import tweet

pytestmark = pytest.mark.slow

VARIABLES = {"FREEMIND_SUGGESTION_MIN_COUNT": "1", "FREEMIND_SUGGESTION_SECONDS": "300"}


def press(page, name):
    settle(page)
    page.get_by_role("button", name=name).first.click()


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_text(name).click()
    page.get_by_role("heading", name=name).wait_for()
    settle(page)


def filter_twice(page):
    page.get_by_label("Recherche", exact=True).fill("reseau")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="2 tweets").wait_for()
    settle(page)
    choose(page, "Période", "7 derniers jours")
    expect(page).to_have_url(re.compile("search=reseau&last_days=7"))
    settle(page)


def download(page):
    settle(page)
    with page.expect_download() as waiting:
        press(page, "Télécharger tweets.csv")
    with waiting.value.path().open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: (row["type_probleme"], row["label_source"]) for row in csv.DictReader(file, delimiter=";")}


def wait_for(job):
    deadline = time.monotonic() + 300
    while (status := job.status()) and status.running and time.monotonic() < deadline:
        time.sleep(0.2)
    return status


def test_upload_filter_correct_accept_a_suggestion_and_download(home):
    with (
        socket.create_server(("127.0.0.1", 0)) as bait,
        dashboard(home, **VARIABLES) as address,
        chromium(address, reviewer=None) as (page, strays),
    ):
        hostile = HOSTILE.format(port=bait.getsockname()[1])
        export = home.export(
            [
                tweet(1, "@free plus de réseau depuis trois jours", "2024-03-04 09:00"),
                tweet(2, f"@free le réseau est en panne {hostile}", "2024-03-04 10:00", hostile, name=hostile),
                tweet(3, "@free comment changer d'offre ?", "2024-03-04 11:00"),
            ]
        )
        page.goto(address)
        sign_in(page, "Zoé d'Arc")
        page.get_by_role("heading", name="Bienvenue").wait_for()
        page.locator("input[type=file]").set_input_files(export)
        press(page, "Importer et étiqueter")
        page.get_by_text("Vous pouvez fermer cet onglet").wait_for()

        page.goto("about:blank")
        assert wait_for(jobs.run(home.home)).exit_code == 0
        page.goto(address)
        page.get_by_role("heading", name="À traiter").wait_for()
        go(page, "Explorer")

        filter_twice(page)
        press(page, "Ouvrir")
        expect(page.locator(".fm-main")).to_contain_text(f"@free le réseau est en panne {hostile}")
        assert page.get_by_test_id("stMain").locator("img").count() == 0
        settle(page)
        page.get_by_text("Résiliation", exact=True).click()
        page.get_by_role("button", name="Enregistrer").wait_for()
        settle(page)
        page.keyboard.press("a")
        page.get_by_role("heading", name="Décisions").wait_for()
        press(page, "Retour à la liste")
        press(page, "Exporter")
        page.get_by_role("menuitem", name="CSV pour tableur").click()
        assert download(page) == {"1": ("panne", "model"), "2": ("resiliation", "human")}

        press(page, "Tout effacer")
        page.get_by_role("heading", name="3 tweets").wait_for()
        filter_twice(page)
        press(page, "Continuer")
        press(page, "Oui, corriger")
        page.get_by_text("Parcours terminé").wait_for()
        assert download(page) == dict.fromkeys("12", ("resiliation", "human"))
        assert strays == []

    # Stopping the dashboard publishes what was still waiting.
    for parting in (False, True):
        wait_for(jobs.publication(home.home, parting=parting))
    assert home.rows("SELECT DISTINCT reviewer FROM reviews") == [{"reviewer": "Zoé d'Arc"}]
    assert [row["label_source"] for _, row in sorted(home.tweets().items())] == ["human", "human", "model"]
