import json
import os
import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from freemind_dagster.backends import x_api
from freemind_dagster.dashboard import messages
from freemind_dagster.pipeline.lifecycle.feed import status as feed_status
from freemind_dagster.pipeline.lifecycle.feed.status import FeedStatus, Gap
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.lifecycle.watching.status import Status
from freemind_dagster.settings import load_settings
from tests.support.browser import chromium, open_view, settle, shown
from tests.support.exports import tweet

pytestmark = pytest.mark.slow


def bar(home, monkeypatch):
    return shown(open_view("status_bar", home, monkeypatch, room="components"))


def test_an_empty_home_needs_nobody(home, monkeypatch):
    assert bar(home, monkeypatch).startswith("Aucun tweet")
    assert not home.root.exists()


def test_the_bar_has_the_facts_and_problems_of_the_command(queue_home, monkeypatch):
    assert bar(queue_home, monkeypatch).startswith("Tout est étiqueté Dernier tweet le 21/03/2024 à 11:00")
    queue_home.add([tweet(20, "@free plus rien", "2024-03-25 10:00"), tweet(21, "@free hs", "2024-03-27 10:00")])
    (queue_home.home.inbox / "avril.csv").write_text("id")
    said, line = json.loads(queue_home.cli("status", "--json", code=1).out), bar(queue_home, monkeypatch)
    assert (said["waiting_days"], said["waiting_files"]) == (["2024-03-25", "2024-03-27"], ["avril.csv"])
    assert line.startswith(f"{len(said['problems'])} point à régler")
    assert "Jours en attente 2, du 25/03/2024 au 27/03/2024 Fichiers en attente avril.csv" in line
    with queue_home.home.lock(print):
        assert bar(queue_home, monkeypatch).startswith("Traitement en cours")


@pytest.mark.parametrize(
    "status",
    [
        Status(last_run_failed=True),
        Status(waiting_days=[None]),
        Status(inbox_unwatched=True),
    ],
)
def test_each_problem_has_its_french_words(status):
    (problem,) = status.problems
    assert messages.translated(problem)


def test_the_bar_shows_the_feed_its_cost_and_why_it_has_stopped(home, monkeypatch):
    at = datetime(2025, 3, 10, 12, tzinfo=UTC)
    stop = x_api.BadRequest("400").stop.message
    feed = FeedStatus(at, None, 1200, 2000, 6, 42.5, [Gap(at, None, lost=False)], [stop])
    monkeypatch.setattr(feed_status, "of", lambda settings: feed)
    line = bar(home, monkeypatch).replace("\u202f", " ").replace("\u00a0", " ")
    assert line.startswith("1 point à régler X refuse la recherche")
    assert "1 200 sur 2 000 tweets, au plus 6,00 $ (42,50 $ ce mois-ci) Trous depuis le 10/03/2025 à 13:00" in line


def test_the_bar_shows_a_refused_file_by_itself_and_leaves_what_is_being_typed(queue_home, address):
    with chromium(address, 390, 844) as (page, _):
        page.goto(f"{address}/briefs")
        expect(page.get_by_text("Tout est étiqueté")).to_be_in_viewport()
        settle(page)
        page.get_by_role("textbox", name="Note").press_sequentially("À revoir")
        refused = queue_home.home.inbox / "<b>mars.csv"
        refused.write_bytes(b"%PDF-1.7")
        os.utime(refused, (time.time() - 60,) * 2)
        inbox.import_inbox(queue_home.home, importing.read_options(load_settings(home=queue_home.root)), print)
        problems = page.get_by_text("à régler")
        problems.wait_for()
        page.keyboard.type(" demain")
        expect(page.get_by_role("textbox", name="Note")).to_have_value("À revoir demain")
        problems.click()
        expect(page.get_by_text("<b>mars.csv est refusé. C’est un PDF.")).to_be_visible()
