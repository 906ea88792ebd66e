import json
from datetime import date

import pytest

from freemind_dagster.domain.days import Window
from freemind_dagster.storage.queries import coverage, customers, published_tables
from tests.support import crowds
from tests.support.exports import tweet
from tests.support.homes import TestHome

pytestmark = pytest.mark.slow

DAY = "2024-03-30"  # the clocks go forward in the night that follows


def customer(id, text, hour="10:00", **columns):
    return tweet(id, text, f"{DAY} {hour}", columns.pop("by", f"c{id}"), **columns)


def reply(id, to, text, at, by="FREEBOX"):
    return tweet(id, text, at, by, in_reply_to=to)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("desk") / "home")
    home.load(
        [
            customer(8, "coupure", "08:00"),
            customer(7, "coupure", "08:30"),
            customer(6, "coupure", "09:00"),
            customer(5, "coupure", "09:30", by="Tenace"),
            tweet(50, "coupure", "2024-03-25 09:00", "tenace"),
            customer(4, "coupure, je résilie"),
            customer(3, "coupure, quelle honte \x1b[2J"),
            customer(2, "je vais tout casser"),
            customer(1, "envie de mourir"),
            customer(90, "Incident en cours, ne résiliez pas", by="Free_1337"),
            reply(91, 8, "moi aussi", f"{DAY} 08:01", by="Free_1337"),
        ],
        labeller=crowds.labeller(),
    )
    late = [
        reply(92, 8, "Écrivez-nous en DM, puis redémarrez la box", "2024-03-31 09:00"),
        reply(93, 8, "Retrouvez-nous sur Messenger", f"{DAY} 09:00"),
        reply(94, 7, "Passez en message privé", "2024-03-31 12:30"),
    ]
    home.load(late, labeller=crowds.labeller())
    return home


def listed(home, *arguments):
    return json.loads(home.cli("triage", *arguments, "--json").out)


def test_danger_comes_first_then_gravity_flags_waiting_and_repeat_contact(desk):
    tweets = listed(desk, DAY)
    assert [row["id"] for row in tweets] == list("12345678")
    assert tweets[0]["reason"].startswith("self_harm (envie de mourir); gravity 0; no reply in this export")
    assert tweets[4]["reason"].endswith("contact 2 in 30 days")
    assert [row["id"] for row in listed(desk, DAY, "--unanswered")] == list("123456")


def test_a_late_reply_counts_from_the_earliest_by_an_operator_and_its_kind_is_told(desk):
    tweets = {row["id"]: row for row in listed(desk, DAY)}
    assert (tweets["8"]["waited_minutes"], tweets["8"]["reply_kind"]) == (60, "help")
    assert (tweets["7"]["waited_minutes"], tweets["7"]["reply_kind"]) == (28 * 60, "redirect")
    rows = desk.tweets()
    assert [(rows[id]["author_kind"], rows[id]["flags"]) for id in ("90", "92")] == [("incident", []), ("operator", [])]


def test_delays_count_customers_only(desk):
    with published_tables.published(desk.home) as db:
        by_gravity = {row.pop("grouped_by"): row for row in customers.delays(db, "gravity", Window())}
    assert {name: row["tweets"] for name, row in by_gravity.items()} == {"grave": 1, "serious": 6, "none": 2}
    assert by_gravity["serious"] == {"tweets": 6, "answered": 2, "median_minutes": 870, "within_24h": 1, "helped": 1}


def test_a_customers_history_crosses_days_and_case(desk):
    assert [row["id"] for row in listed(desk, "--customer", "@TENACE")] == ["50", "5"]


def test_a_tweet_cannot_drive_the_terminal(desk):
    out = desk.cli("triage", DAY).out
    assert "honte \\x1b[2J" in out
    assert "\x1b" not in out


def test_an_empty_day_a_gap_and_a_wrong_day_are_told_apart(desk):
    assert desk.cli("triage", "2024-03-27", "--json")[1:] == (
        "[]\n",
        "No customer tweet on 2024-03-27. The export goes from 2024-03-25 to 2024-03-31.\n",
    )
    assert "in a gap" in desk.cli("triage", "2024-03-27", "--gap-days", 4).err
    assert "YYYY-MM-DD" in desk.cli("triage", "hier", code=2).err


def test_a_gap_takes_the_settings_number_of_days_and_the_operators_tweets_dont_fill_it(desk):
    with published_tables.published(desk.home) as db:
        assert coverage.gaps(db, 5) == []
        assert coverage.gaps(db, 4) == [(date(2024, 3, 26), date(2024, 3, 29))]
        assert coverage.gaps(db, 1)[-1] == (date(2024, 3, 31), date(2024, 3, 31))
