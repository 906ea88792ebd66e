"""The arithmetic of a debate: scores, consensus, agreement, weights, the vote, and when to stop."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, pvariance

from freemind_dagster.debate.entries import EXPERTS, Ending, Scores, SeatKey
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, Label, Labels, Value
from freemind_dagster.rules.findings import LabelSet

CRITERIA = {"exactitude": 0.35, "pertinence": 0.20, "coherence": 0.20, "completude": 0.15, "clarte": 0.10}

VOTE_AFTER_ROUND = 3
HIGH_AGREEMENT, LOW_AGREEMENT = 0.8, 0.1
HIGH_CONSENSUS = 0.95
STALLED_ROUNDS = 3
_MOSTLY_RIGHT = 4


def overall(marks: Mapping[str, float]) -> float:
    return sum(weight * marks[criterion] for criterion, weight in CRITERIA.items())


def received(scores: Collection[Scores]) -> dict[SeatKey, list[float]]:
    found = {seat: [overall(each.given[seat]) for each in scores if seat in each.given] for seat in EXPERTS}
    return {seat: marks for seat, marks in found.items() if marks}


def consensus(scores: Collection[Scores]) -> float | None:
    """How alike the experts judge each other. Unknown unless somebody was scored twice."""
    variances = [pvariance(marks) for marks in received(scores).values() if len(marks) > 1]
    return round(1 - min(2 * fmean(variances), 1), 9) if variances else None


def disputed(ballots: Collection[LabelSet]) -> list[Label]:
    return [label for label in LABELS if len({ballot[label] for ballot in ballots}) > 1]


def agreement(ballots: Collection[LabelSet]) -> float:
    """The share of the labels that are unanimous. A lone voice agrees with nobody."""
    return (len(LABELS) - len(disputed(ballots))) / len(LABELS) if len(ballots) > 1 else 0


def ending(agreement: float, consensuses: Sequence[float | None], most_rounds: int, extra: bool) -> Ending | None:
    """Why the experts now go to the vote, if they do. `consensuses` has one value per round so far."""
    rounds, last = len(consensuses), consensuses[-1]
    recent = [round(value, 3) for value in consensuses[-STALLED_ROUNDS:] if value is not None]
    reasons: dict[Ending, bool] = {
        "consensus": last is not None and last > HIGH_CONSENSUS and agreement == 1,
        "limit": rounds >= most_rounds,
        "stalled": len(recent) == STALLED_ROUNDS and len(set(recent)) == 1,
        "agreement": agreement > HIGH_AGREEMENT,
        "disagreement": agreement < LOW_AGREEMENT,
        "extra_round": extra,
        "third_round": rounds >= VOTE_AFTER_ROUND,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def weight(matches: Sequence[int]) -> float:
    """`matches` has, for each earlier debate, how many of the voter's five labels a person then confirmed."""
    if not matches:
        return 1
    accuracy = fmean(matches) / len(LABELS)
    consistency = fmean(count >= _MOSTLY_RIGHT for count in matches)
    return 0.5 + (accuracy + consistency) / 2


def elect(ballots: Mapping[SeatKey, LabelSet], weights: Mapping[SeatKey, float]) -> Labels:
    """Label by label, made to fit the guide. A tie goes to the earlier seat."""

    def winner(label: Label, voters: Mapping[SeatKey, LabelSet]) -> Value:
        support: dict[Value, float] = defaultdict(float)
        for seat, ballot in voters.items():
            support[ballot[label]] += weights[seat]
        return max(support, key=support.__getitem__)

    sentiment = winner("sentiment", ballots)
    if not winner("utile", ballots):
        return Labels.model_validate({"utile": False, "sentiment": sentiment, **NOT_USEFUL_FORM})
    # Whoever finds the tweet useless fills in the other labels by rote.
    voters = {seat: ballot for seat, ballot in ballots.items() if ballot["utile"]}
    scores = [(int(ballot["score_gravite"]), weights[seat]) for seat, ballot in voters.items()]
    median = min((score for score, _ in scores), key=lambda mid: sum(abs(score - mid) * w for score, w in scores))
    return Labels.model_validate(
        {
            "utile": True,
            "categorie": winner("categorie", voters),
            "sentiment": sentiment,
            "type_probleme": winner("type_probleme", voters),
            "score_gravite": GRAVITY[str(sentiment)].clamp(median),
        }
    )
