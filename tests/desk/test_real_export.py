import json
from datetime import date, datetime

import pytest
from pypdf import PdfReader

from freemind_dagster.domain.days import Window
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries import coverage, customers, published_tables
from tests.support.exports import read_export
from tests.support.homes import TestHome

pytestmark = pytest.mark.slow


def covering(home, *moment):
    at = datetime(*moment, tzinfo=DAY_ZONE)
    return home.rows("FROM incidents WHERE started_at <= $moment AND $moment < ended_at", moment=at)


def test_first_replies_and_their_delay(real_home):
    with published_tables.published(real_home.home) as db:
        (all_,) = customers.delays(db, "all", Window())
        busiest = customers.by_urgency(db, date(2024, 8, 19))
    assert (all_["tweets"], all_["answered"], all_["within_24h"]) == (3049, 2825, 415)
    assert round(all_["median_minutes"]) == 6869
    assert len(busiest) == 19


def test_the_outages_are_found_and_the_day_of_replies_is_not_one(real_home):
    (largest,) = covering(real_home, 2024, 7, 19, 20)
    assert largest["authors"] == real_home.value("SELECT max(authors) FROM incidents")
    assert (largest["peak_authors"], largest["kind"]) == (72, "outage")
    assert covering(real_home, 2024, 10, 16, 1, 45)
    # That evening the operator announced a local outage, which has nothing to do with its many replies.
    that_day = [one for hour in range(24) for one in covering(real_home, 2024, 8, 19, hour)]
    assert {(one["found_by"], one["places"][0]) for one in that_day} == {("notice", "Melun")}
    assert real_home.value("SELECT count(*) FROM incidents") <= 25


def test_each_incident_has_its_own_cause_onset_and_title_and_the_released_ids_stay(real_home):
    found = {row["incident_id"]: row for row in real_home.rows("FROM incidents")}
    released = "07-19T19 07-28T22 07-29T09 07-30T09 08-06T17 09-03T01 09-18T01 09-20T10 10-02T20 10-03T22 10-16T01"
    assert {f"2024-{id}" for id in (*released.split(), "10-22T15", "12-03T09")} <= set(found)
    thread, local = found["2024-10-02T20"], found["2024-10-02T23"]
    assert (thread["places"], local["kind"], local["places"][0]) == ([], "outage", "Strasbourg")
    largest = found["2024-07-19T19"]
    assert (f"{largest['started_at']:%H:%M}", largest["places"][0]) == ("19:15", "Hérault")
    assert len(largest["places"]) >= 18
    assert "fuite de données" in found["2024-10-22T15"]["title"]
    assert "Haute-Savoie" in covering(real_home, 2025, 6, 8, 14)[0]["title"]
    assert covering(real_home, 2024, 11, 25, 11, 50)[0]["found_by"] == "notice"


def test_three_empty_days_are_a_gap_and_their_week_is_compared_on_the_others(real_home):
    text = real_home.cli("brief", "2024-10-28", "--week").out
    assert all(words in text for words in ("du 27 octobre 2024 au 29 octobre 2024", "jours couverts", "faible"))
    assert "−69" not in text


def test_the_tweet_about_self_harm_heads_its_day(real_home):
    first = json.loads(real_home.cli("triage", "2024-09-26", "--json").out)[0]
    assert (first["id"], first["flags"]) == ("1839283782519450530", ["self_harm"])


def test_the_winter_without_tweets_is_a_gap(real_home):
    with published_tables.published(real_home.home) as db:
        assert (date(2025, 1, 8), date(2025, 2, 11)) in coverage.gaps(db, 7)
    assert "Trou dans l’export du 8 janvier 2025 au 11 février 2025" in real_home.cli("brief", "2025-01-20").out


def test_the_brief_of_the_largest_outage_is_one_page_and_no_brief_drops_anything(real_home, tmp_path):
    real_home.cli("brief", "2024-07-19", "--out", tmp_path / "brief.pdf")
    (page,) = PdfReader(tmp_path / "brief.pdf").pages
    text = " ".join(page.extract_text().split())
    assert all(words in text for words in ("Synthèse du vendredi 19 juillet 2024", "BROUILLON", "72 en une heure"))
    assert len(text.split()) < 500
    assert page.images
    assert real_home.rows("SELECT count(*) AS days, sum(dropped) AS dropped FROM daily_briefs") == [
        {"days": 317, "dropped": 0}
    ]


def test_pieces_in_another_order_give_the_same_incidents_and_briefs(real_home, real_data, tmp_path):
    rows = sorted(read_export(real_data / "free_tweet_export.csv"), key=lambda row: row["id"].zfill(20))
    pieces = TestHome(tmp_path / "pieces")
    pieces.load(rows[2500:])
    pieces.load(rows[:2500])
    for table in ("incidents", "daily_briefs"):
        assert pieces.rows(f"FROM {table} ORDER BY ALL") == real_home.rows(f"FROM {table} ORDER BY ALL")
