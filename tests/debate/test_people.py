import json
import threading

import pytest

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import figures, record, validation
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Labels
from freemind_dagster.review.decisions import history
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.journal.debates import waiting
from tests.debate.stage import BILL, MILD_BILL, OUTAGE, restless, says, split, until

pytestmark = pytest.mark.slow


def decided(show):
    return [(review.source, review.reviewer, review.labels) for review in history(show.journal, "102")]


@pytest.mark.parametrize(
    ("action", "details", "state", "expected"),
    [
        ("approve", {}, "approved", [("debate", "lea", Labels(**BILL))]),
        ("reject", {}, "rejected", []),
        ("override", {"labels": Labels(**OUTAGE)}, "overridden", [("human", "lea", Labels(**OUTAGE))]),
    ],
)
def test_a_final_decision_is_taken_once_and_only_then_changes_a_label(stage, action, details, state, expected):
    show = stage()
    transcript = show.debate()
    assert (decided(show), waiting(show.journal)["102"].id) == ([], transcript.id)
    assert show.decide(transcript, action, **details).state == state
    with pytest.raises(InputError, match=f"this debate is {state}"):
        show.decide(transcript, "approve")
    assert (decided(show), waiting(show.journal)) == (expected, {})


def test_a_clarification_is_answered_and_the_same_verdict_waits(stage):
    show = stage()
    before = show.debate()
    after = show.decide(before, "clarify", note="Pourquoi pas une panne ?")
    assert "Pourquoi pas une panne ?" in show.experts.prompts("clarification")[0]
    assert after.entries[-1].argument == "Il parle surtout d'argent."
    assert (after.state, after.last(e.Verdict), decided(show)) == ("waiting", before.last(e.Verdict), [])


def test_more_debate_adds_a_round_and_a_verdict_up_to_five_rounds(stage):
    show = stage(
        statement=split(), scores=restless, verdict=lambda turn: says(BILL | {"score_gravite": 2 + turn.number})
    )
    third = show.debate()
    fourth = show.decide(third, "more", note="Regardez l'historique.")
    assert "Regardez l'historique." in show.experts.prompts("statement")[-1]
    with pytest.raises(InputError, match="has a new verdict"):
        show.decide(third, "approve")
    fifth = show.decide(fourth, "more")
    assert [ended.ending for ended in fifth.every(e.RoundEnded)[2:]] == ["third_round", "extra_round", "limit"]
    with pytest.raises(InputError, match="No round is left"):
        show.decide(fifth, "more")
    show.decide(fifth, "approve")
    assert decided(show)[0][2].score_gravite == 5


@pytest.mark.parametrize(("most_rounds", "rounds"), [(5, 2), (1, 1)])
def test_silence_asks_for_one_round_if_any_is_left_and_never_approves(stage, most_rounds, rounds):
    show = stage()
    moderator = show.moderator(debate_silence_seconds=0.05, debate_rounds=most_rounds)
    transcript = moderator.attend(debate_id := moderator.open("102"))
    assert (transcript.rounds_done, len(transcript.every(e.Silence))) == (rounds, rounds - 1)
    assert (transcript.entries[-1].type, list(waiting(show.journal)), decided(show)) == ("parked", ["102"], [])
    assert moderator.attend(debate_id) == transcript
    assert show.decide(transcript, "approve").state == "approved"


def test_a_verdict_does_not_replace_a_review_made_meanwhile(stage):
    show = stage()
    transcript = show.debate()
    reviews.add(show.journal, "102", Labels(**OUTAGE), reviewer="sam")
    assert waiting(show.journal) == {}
    with pytest.raises(InputError, match="sam has decided this tweet"):
        show.decide(transcript, "approve")
    reviews.add(show.journal, "102", None, reviewer="sam")
    assert list(waiting(show.journal)) == ["102"]


@pytest.mark.parametrize(("task", "kept"), [("statement", 0), ("scores", 3), ("verdict", 6)])
def test_a_stop_cuts_the_requests_in_flight_and_keeps_the_transcript(stage, task, kept):
    show = stage(**{task: lambda turn: show.server.closing.wait() and None})
    moderator = show.moderator()
    conductor = threading.Thread(target=moderator.attend, args=(debate_id := moderator.open("102"),))
    conductor.start()
    until(lambda: show.experts.prompts(task))
    validation.stop(show.journal, debate_id, "lea")
    conductor.join(60)
    assert not conductor.is_alive()
    assert (show.last().state, show.last().requests, decided(show)) == ("stopped", kept, [])


def test_a_stopped_verdict_leaves_the_queue_until_it_is_resumed(stage):
    show = stage()
    transcript = show.debate()
    show.cli(102, "--stop")
    assert waiting(show.journal) == {}
    with pytest.raises(InputError, match="this debate is stopped"):
        show.decide(transcript, "approve")
    show.cli(102)
    assert (list(waiting(show.journal)), len(show.server.calls)) == (["102"], 7)


def test_the_figures_sum_the_debates_up(stage):
    def statement(turn):
        return (
            says(MILD_BILL, quotes=[("G1", "inventé")]) if (turn.seat, turn.number) == ("expert_1", 1) else says(BILL)
        )

    show = stage(statement=statement)
    show.decide(show.debate("101"), "approve")
    show.decide(show.debate("102"), "reject")
    show.debate("103")
    transcripts = record.every(show.journal)
    delays = [(each.entries[-1].at - each.entries[-2].at).total_seconds() for each in transcripts[:2]]
    assert figures.summarise(transcripts) == figures.Figures(
        debates=3,
        requests=13 + 7 + 7,
        unanimous=3,
        rounds_to_consensus=pytest.approx(4 / 3),
        hallucination_rate=pytest.approx(1 / 15),
        decided=2,
        approval_rate=0.5,
        decision_seconds=pytest.approx(sum(delays) / 2),
    )
    assert "Approval rate:       50% (2 decided)" in show.cli().out
    listed = json.loads(show.cli("--json").out)["debates"]
    assert [each["state"] for each in listed] == ["approved", "rejected", "waiting"]
