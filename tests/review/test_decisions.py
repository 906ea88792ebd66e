import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain.labels import LABELS, VALUES, Labels
from freemind_dagster.pipeline.lifecycle.changed_days import note_changes
from freemind_dagster.review import cases, decisions
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.journal import given_labels, reviews
from freemind_dagster.storage.queries import current_tables, review_queue
from tests.support.reviewing import (
    BILLING,
    CHAT,
    DOUBT,
    FAIL,
    MILD_DOUBT,
    QUESTION,
    REPLY,
    SURE,
    UNTYPED,
    WARN,
    Hesitant,
    current,
    labels_of,
)


def decide(home, labels, reviewer="alice", **options):
    options.setdefault("seen", reviews.last_id(home.home.journal))
    return decisions.decide(home.home.journal, labels, reviewer=reviewer, **options)


def queued(home, **options):
    with current_tables.read(home.home) as db:
        return [row["id"] for row in review_queue.read(db, 0.6, **options).rows]


def test_the_queue_puts_fails_first_and_a_lone_missing_type_last(queue_home):
    assert queued(queue_home) == [FAIL, WARN, DOUBT, MILD_DOUBT, UNTYPED]
    assert queued(queue_home, reasons=["doubt", "untyped"], order="gravity")[0] == UNTYPED


def test_a_decided_tweet_leaves_the_queue_and_a_skipped_one_goes_to_its_end(queue_home):
    journal = queue_home.home.journal
    decide(queue_home, {DOUBT: BILLING})
    for tweet in (FAIL, WARN, FAIL):
        decisions.skip(journal, tweet, "alice")
    assert queued(queue_home, last=decisions.skipped(journal, "alice")) == [MILD_DOUBT, UNTYPED, WARN, FAIL]
    assert decisions.skipped(journal, "bob") == []


@pytest.mark.slow
def test_what_shows_at_once_is_what_a_run_then_publishes(queue_home):
    machine = current(queue_home)
    decide(queue_home, {FAIL: BILLING, REPLY: QUESTION, CHAT: BILLING}, note="vu")
    shown = current(queue_home)
    assert (labels_of(shown[FAIL]), shown[FAIL]["label_source"]) == (BILLING, "human")
    assert json.loads(shown[FAIL]["a2a_trace"])["review"]["machine_labels"]["type_probleme"] == "panne"
    assert len(current_tables.unpublished_days(queue_home.home)) == 3
    queue_home.load(labeller=Hesitant())
    published = queue_home.tweets()
    for tweet in (one for one in shown if shown[one]["utile"] and machine[one]["utile"] is False):  # a run labels it
        later = ("service", "service_confidence", "motif", "motif_confidence")
        assert [(shown[tweet][name], published[tweet][name] is None) for name in later] == [(None, False)] * 4
        shown[tweet] |= {name: published[tweet][name] for name in later}
    assert published == shown
    assert current_tables.unpublished_days(queue_home.home) == []

    decisions.undo(queue_home.home.journal, "alice")
    assert current(queue_home) == machine
    assert len(current_tables.unpublished_days(queue_home.home)) == 3


def test_a_decision_still_shows_between_its_copy_and_the_end_of_the_run(queue_home):
    decide(queue_home, {SURE: BILLING})
    note_changes(queue_home.home, load_settings(home=queue_home.root))
    assert labels_of(current(queue_home)[SURE]) == BILLING


def test_reviewing_goes_on_while_a_run_holds_the_warehouse(queue_home, monkeypatch):
    monkeypatch.setattr(current_tables, "_SECONDS_TO_WAIT", 0)
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, queue_home.home.warehouse.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        decide(queue_home, {FAIL: BILLING})
        assert queued(queue_home)[0] == WARN


def test_a_decision_feeds_training_until_it_is_undone(queue_home):
    decide(queue_home, {SURE: BILLING})
    assert list(given_labels.decided(queue_home.home.journal)) == [SURE]
    decisions.undo(queue_home.home.journal, "alice")
    assert not given_labels.decided(queue_home.home.journal)


def test_a_different_decision_made_meanwhile_is_returned_and_not_overwritten(queue_home):
    decide(queue_home, {FAIL: BILLING, WARN: QUESTION}, "bob")
    outcome = decide(queue_home, {FAIL: QUESTION, WARN: QUESTION, SURE: QUESTION}, seen=0)
    assert outcome.saved == [WARN, SURE]
    assert [(other.tweet_id, other.reviewer) for other in outcome.conflicts] == [(FAIL, "bob")]
    assert labels_of(current(queue_home)[FAIL]) == BILLING


def test_of_reviewers_who_disagree_at_the_same_moment_exactly_one_is_saved(queue_home):
    def attempt(score):
        return decide(queue_home, {SURE: amend(BILLING.model_dump(), {"score_gravite": score})}, str(score), seen=0)

    with ThreadPoolExecutor(5) as pool:
        outcomes = list(pool.map(attempt, range(3, 8)))
    assert sorted(len(outcome.saved) for outcome in outcomes) == [0, 0, 0, 0, 1]


def test_a_decision_sent_twice_is_one_decision_for_one_undo(queue_home):
    journal = queue_home.home.journal
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda _: decide(queue_home, {SURE: BILLING}, seen=0), range(2)))
    assert sorted(outcome.repeated for outcome in outcomes) == [[], [SURE]]
    decisions.undo(journal, "alice")
    assert current(queue_home)[SURE]["label_source"] == "model"
    for note in (None, "vu", "vu", None):
        decide(queue_home, {WARN: BILLING}, note=note)
    assert [review.note for review in decisions.history(journal, WARN)] == [None, "vu"]


def test_undo_walks_back_through_earlier_decisions_whoever_made_them(queue_home):
    journal = queue_home.home.journal
    decide(queue_home, {SURE: BILLING}, "bob")
    decide(queue_home, {SURE: QUESTION, WARN: QUESTION})
    assert decisions.undo(journal, "alice").saved == [SURE, WARN]
    assert (labels_of(current(queue_home)[SURE]), current(queue_home)[WARN]["checker_status"]) == (BILLING, "warn")
    assert decisions.undoable(journal, "alice") == []
    decisions.undo(journal, "bob")
    assert current(queue_home)[SURE]["label_source"] == "model"


def test_undo_leaves_what_somebody_else_has_decided_since(queue_home):
    decide(queue_home, {SURE: QUESTION})
    decide(queue_home, {SURE: BILLING}, "bob")
    outcome = decisions.undo(queue_home.home.journal, "alice")
    assert (outcome.saved, outcome.conflicts[0].reviewer) == ([], "bob")
    assert labels_of(current(queue_home)[SURE]) == BILLING


def test_a_case_has_its_thread_a_whole_proposal_and_the_runners_up(queue_home):
    def load(tweet):
        return cases.load(queue_home.home, load_settings(home=queue_home.root).accounts, tweet)

    assert [row["id"] for row in load(CHAT).before] == [SURE, REPLY]
    assert [row["id"] for row in load(SURE).after] == [REPLY, CHAT]
    assert load(FAIL).row["sentiment"] is None
    assert load(FAIL).proposal().type_probleme == "panne"
    doubt = load(DOUBT)
    assert [other.value for other in doubt.alternatives(doubt.proposal())] == ["abonnement", "facturation"]
    assert load("404") is None


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"utile": False}, (False, "retour_client", "negatif", "autre", 0)),
        ({"sentiment": "positif"}, (True, "probleme", "positif", "facturation", -2)),
        ({"sentiment": "tres_negatif"}, (True, "probleme", "tres_negatif", "facturation", 6)),
    ],
)
def test_the_other_labels_follow_a_change_as_little_as_the_guide_allows(changes, expected):
    assert amend(BILLING.model_dump(), changes) == Labels(**dict(zip(LABELS, expected, strict=True)))


def test_giving_a_subject_to_a_useless_tweet_makes_it_useful_at_its_sentiments_base():
    useless = amend(BILLING.model_dump(), {"utile": False}).model_dump()
    amended = amend(useless, {"type_probleme": "panne"})
    assert (amended.utile, amended.score_gravite) == (True, 5)


@given(st.fixed_dictionaries({}, optional={label: st.sampled_from(VALUES[label]) for label in LABELS}))
def test_a_label_that_was_given_is_kept_or_refused_never_adjusted(changes):
    try:
        amended = amend(BILLING.model_dump(), changes).model_dump()
    except Unfit:
        assert "score_gravite" in changes or changes.get("utile") is False
    else:
        assert changes.items() <= amended.items()
