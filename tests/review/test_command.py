import json

import pytest

from freemind_dagster.cli.commands import review as command
from freemind_dagster.review import decisions
from freemind_dagster.storage.journal import reviews
from tests.support.exports import tweet
from tests.support.reviewing import BILLING, DOUBT, FAIL, MILD_DOUBT, SURE, UNTYPED, WARN, current, labels_of


@pytest.fixture
def published_days(monkeypatch):
    """Spares these tests a Dagster run each; the first test has the real one."""
    days = []
    monkeypatch.setattr(command, "publish_days", lambda settings, asked: days.extend(map(str, asked)))
    return days


@pytest.mark.slow
def test_set_publishes_its_tweets_days_and_labels_no_day_in_between(queue_home):
    queue_home.add([tweet(50, at="2024-03-10 10:00")])
    queue_home.cli("review", "set", WARN, SURE, "--type-probleme", "abonnement", "--reviewer", "alice", "--note", "vu")
    tweets = queue_home.tweets()
    assert {(tweets[id]["type_probleme"], tweets[id]["label_source"]) for id in (WARN, SURE)} == {
        ("abonnement", "human")
    }
    assert json.loads(tweets[SURE]["a2a_trace"])["review"]["note"] == "vu"
    assert "50" not in tweets
    assert queue_home.changed_days() == ["2024-03-10"]
    assert "Every decision is published" in queue_home.cli("review", "publish").out


def test_list_gives_the_queue_with_skipped_tweets_last(queue_home):
    queue_home.cli("review", "skip", FAIL)
    listed = json.loads(queue_home.cli("review", "list", "--json").out)
    assert [row["id"] for row in listed] == [WARN, DOUBT, MILD_DOUBT, UNTYPED, FAIL]
    assert "1 of 5 tweets to review: 1 fail, 1 warn, 2 doubt" in queue_home.cli("review", "list", "--limit", 1).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((SURE, "404"), "404"),
        ((SURE, "--categorie", "plainte"), "choose from probleme, question, retour_client"),
        ((SURE, "--score-gravite", "11"), "-10 to 10"),
        ((SURE, "--sentiment", "positif", "--score-gravite", "5"), "-6 to -2"),
        ((SURE, "--utile", "false", "--type-probleme", "panne"), "not useful"),
        ((SURE, FAIL), "no valid sentiment"),
    ],
)
def test_a_wrong_decision_names_its_cause_and_changes_nothing(queue_home, arguments, cause):
    assert cause in queue_home.cli("review", "set", *arguments, code=2).err
    assert reviews.last_id(queue_home.home.journal) == 0


def test_another_reviewers_decision_is_replaced_only_on_request(queue_home, published_days):
    decisions.decide(queue_home.home.journal, {SURE: BILLING}, reviewer="bob", seen=0)
    line = ("review", "set", SURE, "--utile", "false", "--reviewer", "alice")
    assert "bob decided" in queue_home.cli(*line, code=1).err
    assert labels_of(current(queue_home)[SURE]) == BILLING
    queue_home.cli(*line, "--overwrite")
    assert current(queue_home)[SURE]["utile"] is False
    assert published_days == ["2024-03-20"]


def test_accept_reset_and_undo(queue_home, published_days):
    def state():
        return current(queue_home)[FAIL]["checker_status"]

    queue_home.cli("review", "undo", code=2)
    states = []
    for line in (("accept", FAIL), ("reset", FAIL), ("undo",), ("undo",)):
        queue_home.cli("review", *line)
        states.append(state())
    assert states == ["ok", "fail", "ok", "fail"]
    assert published_days == ["2024-03-01"] * 4
