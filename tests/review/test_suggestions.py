from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.review.replay import Replay
from freemind_dagster.review.suggestions import CLEAR, Suggestions
from freemind_dagster.review.workflows import ANY_CORRECTION, Step, Workflow, match, mine
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal import forgotten
from freemind_dagster.storage.journal.database import Journal

A, B, C, D, X = (Step("filter", (("search", word),)) for word in ("fibre", "box", "tv", "sim", "autre"))
OPEN, FIX, EXPORT = Step("open"), Step("correct", (("utile", "false"),)), Step("export", (("format", "csv"),))
ROUTINE = (A, B, OPEN, FIX, EXPORT)


@pytest.fixture
def alice(tmp_path):
    """She has made her routine three times."""
    alice = Suggestions(Journal(tmp_path / "journal.sqlite"), Settings(suggestion_min_confidence=0), "alice")
    for step in ROUTINE * 3:
        alice.record(step, ["42"] if step == B else [])
    return alice


def begin(suggestions, steps=ROUTINE[:2]):
    for step in (CLEAR, *steps):
        suggestions.record(step)
    return suggestions.offer()


def outcomes(suggestions):
    return [offer.outcomes for offer in suggestions.offers()]


def test_only_the_whole_recurring_sequence_is_a_workflow():
    assert mine([(X, *ROUTINE), ROUTINE, (C, *ROUTINE), (A, B, X)], 3) == [Workflow(ROUTINE, count=3, starts=4)]
    assert mine([ROUTINE, ROUTINE], 3) == []


def test_a_correction_with_no_open_tweet_is_no_workflow():
    assert mine([(A, FIX, EXPORT)] * 3, 3) == []


def test_opening_and_correcting_is_a_workflow_whether_or_not_the_correction_is_the_same():
    assert mine([(OPEN, FIX) * 10], 3) == [Workflow((OPEN, FIX), count=10, starts=10)]
    varied = [step for value in "abc" for step in (OPEN, Step("correct", (("sentiment", value),)))]
    assert mine([(*varied, OPEN)], 3) == [Workflow((OPEN, ANY_CORRECTION), count=3, starts=4)]


def test_a_loop_that_was_refused_is_not_offered_at_every_tweet_of_that_sitting(alice):
    bob = replace(alice, reviewer="bob")
    bob.answer(begin(bob, (*(OPEN, FIX) * 3, OPEN)), "rejected")
    for step in (FIX, OPEN):
        bob.record(step)
    assert bob.offer() is None
    assert begin(bob, (OPEN,)).remaining == (FIX,)


@given(st.lists(st.lists(st.sampled_from([A, B, C, OPEN]), max_size=12).map(tuple), max_size=8))
def test_a_workflow_did_occur_as_often_as_it_says(sittings):
    for workflow in mine(sittings, 2):
        size = len(workflow.steps)
        assert workflow.count == sum(steps[at : at + size] == workflow.steps for steps in sittings for at in range(12))
        assert 0 < workflow.confidence(0) <= 1


@pytest.mark.parametrize(
    ("latest", "similarity", "done"),
    [
        ((X, A, B), 1, 2),
        ((X, A, B, C, D), 1, 4),
        ((A, B, X, D, OPEN), 0.8, 5),
        ((A, B, D, OPEN), 0.8, 5),
        ((A, B, X, C, D), 0.8, 4),
        ((A, X, C, D), 0.75, 4),
    ],
)
def test_a_start_is_recognised_despite_a_changed_missing_or_added_step(latest, similarity, done):
    assert match(Workflow((A, B, C, D, OPEN, EXPORT), 3, 3), latest) == (similarity, done)


def test_an_offer_has_its_confidence_progress_and_next_steps(alice):
    offer = begin(alice)
    assert (offer.confidence, offer.done, offer.remaining) == (3 / 4, 2, (OPEN, FIX, EXPORT))


def test_a_surer_but_shorter_workflow_does_not_hide_the_whole_routine(alice):
    begin(alice, (A, B, OPEN))
    assert begin(alice).workflow.steps == ROUTINE


def test_only_the_latest_actions_are_mined(alice, monkeypatch):
    monkeypatch.setattr("freemind_dagster.review.suggestions._REMEMBERED_ACTIONS", 14)
    assert [workflow.steps for workflow, _ in alice.known()] == [ROUTINE[1:]]


def test_nothing_is_offered_too_early_after_the_end_or_to_somebody_else(alice):
    assert alice.offer() is None
    assert begin(alice, (A,)) is None
    assert begin(replace(alice, reviewer="bob")) is None


def test_the_thresholds_are_settings(alice):
    assert begin(alice, (A, X, OPEN, FIX)) is None
    assert begin(replace(alice, settings=Settings(suggestion_match=0.75)), (A, X, OPEN, FIX))
    assert begin(replace(alice, settings=Settings(suggestion_min_count=4))) is None
    assert begin(replace(alice, settings=Settings(suggestion_min_confidence=0.9))) is None


def test_there_is_one_offer_at_a_time(alice):
    first = begin(alice)
    assert alice.offer() is None
    alice.record(OPEN)
    assert alice.offer().done == 3
    assert not alice.answer(first, "accepted")
    assert outcomes(alice) == [["superseded"], []]


def test_an_offer_expires_after_ten_seconds_without_counting_as_a_rejection(alice):
    offer = begin(alice)

    def after(seconds):
        return replace(alice, now=lambda: offer.expires_at + timedelta(seconds=seconds - 10))

    assert timedelta(seconds=0) < offer.expires_at - datetime.now(UTC) <= timedelta(seconds=10)
    assert outcomes(after(9.9)) == [[]]
    assert not after(10).answer(offer, "accepted")
    assert (outcomes(alice), alice.known()[0][1]) == ([["expired"]], 0)


def test_a_rejected_offer_is_not_made_again_at_the_next_step(alice):
    alice.answer(begin(alice), "rejected")
    alice.record(OPEN)
    assert alice.offer() is None


def test_every_third_rejection_costs_a_tenth_and_an_acceptance_forgives_two(alice):
    factors, counts = [], []
    for answer in ["accepted", *["rejected"] * 7, "accepted", "accepted", "accepted", "accepted"]:
        restarted = Suggestions(Journal(alice.journal.path), alice.settings, "alice")
        offer = begin(restarted)
        factors.append(offer.confidence / (offer.workflow.count / offer.workflow.starts))
        assert restarted.answer(offer, answer)
        counts.append(restarted.known()[0][1])
    assert counts == [0, 1, 2, 3, 4, 5, 6, 7, 5, 3, 1, 0]
    assert factors == pytest.approx([1, 1, 1, 1, 0.9, 0.9, 0.9, 0.81, 0.81, 0.9, 0.9, 1])


def accepted(suggestions):
    offer = begin(suggestions)
    suggestions.answer(offer, "accepted")
    return Replay(suggestions, offer)


def test_a_replay_waits_for_consent_before_a_correction(alice):
    replay, made = accepted(alice), []
    for _ in range(4):
        replay.advance(made.append)
    assert (made, replay.state) == ([OPEN], "asking")
    replay.advance(made.append, confirmed=True)
    replay.advance(made.append)
    assert (made, outcomes(alice)) == ([OPEN, FIX, EXPORT], [["accepted", "completed"]])


def test_a_replay_stops_at_the_first_failure(alice):
    def fail(step):
        raise FreeMindError("no tweet")

    replay, made = accepted(alice), []
    replay.advance(fail)
    replay.advance(made.append, confirmed=True)
    assert (made, replay.failure, outcomes(alice)) == ([], "no tweet", [["accepted", "failed"]])


def test_forgetting_a_tweet_erases_the_searches_that_found_it(alice):
    alice.record(A)
    alice.record(B, ["42"])
    assert alice.offer()
    forgotten.erase_entries(alice.journal, ["42"], [])
    with alice.journal.connect() as db:
        assert "box" not in "\n".join(db.iterdump()).replace("inbox", "")
    assert [workflow.steps for workflow, _ in alice.known()] == [(A, OPEN, FIX, EXPORT)]
