import json

import pytest

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import risk
from freemind_dagster.domain.labels import Labels
from tests.debate.stage import BILL, MILD_BILL, OUTAGE, TEXT, USELESS, marks, restless, says, split
from tests.support.model_server import Fail, Say

pytestmark = pytest.mark.slow


def endings(transcript):
    return [ended.ending for ended in transcript.every(e.RoundEnded)]


def test_unanimous_experts_stop_at_once_and_the_verdict_waits(stage):
    show = stage()
    transcript = show.debate()
    steps = ["opened", *["statement"] * 3, *["scores"] * 3, "round_ended", "vote", "judgement", "verdict"]
    assert [entry.type for entry in transcript.entries] == steps
    assert (endings(transcript), transcript.state) == (["consensus"], "waiting")
    verdict = transcript.last(e.Verdict)
    assert (verdict.labels, verdict.ruling.counts) == (Labels(**BILL), "24 clauses, 5 requêtes")
    assert transcript.requests == len(show.server.calls) == 7
    assert all(f"\n{TEXT}\n" in call.prompt for call in show.server.calls)


@pytest.mark.parametrize(
    ("tasks", "flags", "expected"),
    [
        ({"scores": restless}, {}, ["agreement"]),
        ({"statement": split(USELESS)}, {}, ["disagreement"]),
        ({"statement": split(), "scores": restless}, {}, [None, None, "third_round"]),
        ({"statement": split(), "scores": restless}, {"debate_rounds": 2}, [None, "limit"]),
        ({"statement": lambda turn: split()(turn) if turn.number == 1 else says(BILL)}, {}, [None, "consensus"]),
    ],
)
def test_each_condition_ends_the_discussion(stage, tasks, flags, expected):
    transcript = stage(**tasks).debate(**flags)
    assert (endings(transcript), transcript.state) == (expected, "waiting")


def test_a_high_consensus_ends_nothing_while_labels_differ_until_it_stalls(stage):
    ended = stage(statement=split()).debate().every(e.RoundEnded)
    assert [(each.consensus, each.agreement, each.ending) for each in ended] == [
        (1, 0.8, None),
        (1, 0.8, None),
        (1, 0.8, "stalled"),
    ]


def test_an_expert_hears_the_last_round_and_nobody_before_its_opening(stage):
    show = stage(statement=lambda turn: split()(turn) | {"argument": f"{turn.seat} au tour {turn.number}"})
    show.debate(debate_rounds=2)
    opening, argument = show.experts.prompts("statement", "expert_3")
    assert "<propos" not in opening
    assert all(f"expert_{number} au tour 1" in argument for number in (1, 2, 3))
    assert "au tour 2" not in argument


def test_experts_score_each_other_and_never_themselves(stage):
    def scores(turn):
        given = {"exactitude": 1, "pertinence": 0.5, "coherence": 0, "completude": 1, "clarte": 0.5}
        return dict.fromkeys(e.EXPERTS, given) if turn.seat == "expert_1" else marks(turn, 0.25)

    show = stage(scores=scores)
    ended = show.debate().last(e.RoundEnded)
    assert all(turn.seat not in turn.call.labels for turn in show.experts.turns)
    assert ended.ratings == pytest.approx({"expert_1": 0.25, "expert_2": 0.45, "expert_3": 0.45})
    assert ended.consensus == pytest.approx(1 - 2 * (0 + 0.04 + 0.04) / 3)


def test_a_vote_costs_three_requests_and_passes_the_gate(stage):
    show = stage(statement=split())
    transcript = show.debate(strategy="vote")
    verdict = transcript.last(e.Verdict)
    assert (verdict.labels, verdict.ruling.accepted, transcript.state) == (Labels(**BILL), True, "waiting")
    assert (len(show.server.calls), transcript.has_round_left) == (3, False)


def test_a_verdict_that_breaks_an_invariant_goes_back_with_the_reason(stage):
    show = stage(verdict=lambda turn: says(MILD_BILL | {"score_gravite": 9 if turn.number == 1 else 6}))
    transcript = show.debate()
    first, second = show.experts.prompts("verdict")
    assert "GRAVITY_RANGE" not in first
    assert "GRAVITY_RANGE : Avec le sentiment mecontent, la gravité va de 2 à 6." in second
    assert [each.ruling.accepted for each in transcript.every(e.Judgement)] == [False, True]
    assert transcript.last(e.Verdict).labels.score_gravite == 6


def test_a_warning_is_shown_but_does_not_send_a_verdict_back(stage):
    verdict = stage(verdict=lambda turn: says(OUTAGE | {"type_probleme": "autre"})).debate().last(e.Verdict)
    assert verdict.labels.type_probleme == "autre"
    assert [clause.name for clause in verdict.ruling.warnings] == ["PROBLEM_WITHOUT_TYPE"]


@pytest.mark.parametrize(("reply", "tries"), [(says(OUTAGE | {"utile": False}), 3), (Say("Je ne sais pas."), 2)])
def test_the_vote_stands_in_for_a_judge_who_never_passes(stage, reply, tries):
    show = stage(verdict=lambda turn: reply)
    verdict = show.debate().last(e.Verdict)
    assert (verdict.labels, verdict.summary, show.experts.counts["judge", "verdict"]) == (Labels(**BILL), None, tries)


@pytest.mark.parametrize(
    "reply",
    [
        says(BILL | {"sentiment": "colere"}),
        says(BILL | {"utile": 1}),
        says(BILL) | {"citations": ["@free"]},
        Say(json.dumps(says(BILL)), cut=True),
    ],
)
def test_an_unusable_expert_is_told_why_once_and_then_abstains(stage, reply):
    show = stage(statement=lambda turn: reply if turn.seat == "expert_2" else says(BILL))
    transcript = show.debate()
    assert ["inutilisable" in prompt for prompt in show.experts.prompts("statement", "expert_2")] == [False, True]
    assert list(transcript.last(e.Vote).ballots) == ["expert_1", "expert_3"]
    assert transcript.requests == len(show.server.calls)


@pytest.mark.parametrize("mark", [7, True, float("nan")])
def test_a_score_outside_zero_to_one_is_not_counted(stage, mark):
    ended = stage(scores=lambda turn: marks(turn, mark)).debate().last(e.RoundEnded)
    assert (ended.consensus, ended.ratings) == (None, {})


def test_a_debate_with_no_usable_answer_fails_and_changes_nothing(stage):
    show = stage(statement=lambda turn: Say("…"))
    assert "No expert gave a usable answer" in show.cli(102, code=1).err
    assert (show.last().state, len(show.server.calls)) == ("abandoned", 6)


def test_evidence_is_dropped_for_a_small_context_but_never_the_tweet(stage):
    def statement(turn):
        return Fail(400, "the prompt is too long") if 'id="H1"' in turn.call.prompt else says(BILL)

    show = stage(statement=statement)
    assert show.debate(strategy="vote").last(e.Verdict).labels == Labels(**BILL)
    assert TEXT in show.server.calls[-1].prompt


def test_broken_unicode_from_a_model_is_stored(stage):
    transcript = stage(statement=lambda turn: says(BILL, "moitié \ud83d")).debate(strategy="vote")
    assert transcript.last(e.Statement).argument == "moitié ?"


@pytest.mark.parametrize(
    ("tweet_id", "dissent", "quote", "score", "level"),
    [
        ("102", OUTAGE, "@free", 0, "LOW"),
        ("102", MILD_BILL, "@free", 0.3, "MEDIUM"),
        ("104", OUTAGE, "@free", 0.4, "MEDIUM"),
        ("102", OUTAGE, "je vais résilier", 0.5, "MEDIUM"),
        ("104", MILD_BILL, "@free", 0.7, "HIGH"),
        ("102", MILD_BILL, "je vais résilier", 0.8, "CRITICAL"),
        ("104", MILD_BILL, "je vais résilier", 1, "CRITICAL"),
    ],
)
def test_each_factor_adds_its_risk_and_a_mitigation(stage, tweet_id, dissent, quote, score, level):
    show = stage(
        statement=lambda turn: says(dissent, quotes=[("tweet", quote)]) if turn.seat == "expert_1" else says(BILL)
    )
    assessed = risk.assess(show.debate(tweet_id, "vote"))
    assert (assessed.score, assessed.level) == (score, level)
    assert len({factor.mitigation for factor in assessed.factors}) == len(assessed.factors)
