"""Which answers the built-in labeller may give alone, for the tweets of one run."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from freemind_dagster.agents.cascade.bound import Sizes, allowed_errors
from freemind_dagster.agents.cascade.student import Guess, Student
from freemind_dagster.agents.prompting.team import SCORE
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.model import Known
from freemind_dagster.domain.answers import SLACK
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, LABELS, NOT_USEFUL_FORM, VALUES, Label

# The published labels that an answer can change: the checker applies the not-useful form and the sentiment's range.
_AFFECTS: dict[Label, tuple[Label, ...]] = {
    **{label: (label,) for label in LABELS},
    "utile": ("utile", *NOT_USEFUL_FORM),
    "sentiment": ("sentiment", SCORE),
}
_ALWAYS = 1.0
"""The threshold that lets every guess through, but one that is all doubt."""

Mistakes = list[tuple[Label, Label, float]]
"""For one tweet: a wrong guess's label, a published label that it would spoil, and its doubt."""


@dataclass(frozen=True, eq=False)
class Policy:
    student: Student
    thresholds: Mapping[Label, float]
    """A guess stands when its doubt is under its label's threshold."""
    tickets: Array
    """Those of the tweets that the sample was drawn from, sorted. The bound says nothing of other tweets."""
    audited_tweets: int
    audited: Mapping[Label, float]
    """The agreement of all the run's labels with the LLM's, as the audit sample estimates it."""
    steps: int = 0
    """1 if a step on either scale counts as agreement."""

    @classmethod
    def choose(
        cls,
        parts: Sizes,
        target: float,
        tickets: Array,
        readings: Array,
        answers: Sequence[Known],
        *,
        fused: bool,
        steps: int = 0,
    ) -> Self:
        """`readings` and the LLM's `answers` are those of the three samples, in order."""
        student = Student.learn(readings[: parts.learning], answers[: parts.learning])
        mistakes = [
            _mistakes(guesses(student, reading, given, LABELS, fused=fused, steps=steps), given, fused, steps)
            for reading, given in zip(readings[parts.learning :], answers[parts.learning :], strict=True)
        ]
        calibration, audit = mistakes[: parts.calibration], mistakes[parts.calibration :]
        allowed = allowed_errors(parts, target)
        limits = {label: _limit(label, calibration, allowed) for label in LABELS}
        thresholds = {label: min(limits[other] for other in (LABELS if fused else _AFFECTS[label])) for label in LABELS}
        spoilt = [{label for cause, label, doubt in tweet if doubt < thresholds[cause]} for tweet in audit]
        # Only the rest can disagree: the samples carry the LLM's own answers.
        audited = {
            label: 1 - sum(label in tweet for tweet in spoilt) / len(audit) * parts.rest / sum(parts)
            for label in LABELS
        }
        return cls(student, thresholds, np.sort(tickets), len(audit), audited, steps)

    def covers(self, tickets: Array) -> Array:
        found: Array = self.tickets.take(np.searchsorted(self.tickets, tickets), mode="clip") == tickets
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "student": {label: weights.tolist() for label, weights in self.student.corrections.items()},
            "tickets": base64.b64encode(self.tickets.astype("<u8").tobytes()).decode(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        student = Student({label: np.array(weights) for label, weights in stored["student"].items()})
        return cls(
            **{**stored, "student": student, "tickets": np.frombuffer(base64.b64decode(stored["tickets"]), "<u8")}
        )


def guesses(
    student: Student, reading: Array, known: Known, labels: Sequence[Label], *, fused: bool, steps: int
) -> dict[Label, Guess]:
    """A fused request is saved whole or not at all, so its five guesses share one doubt."""
    if not fused:
        # A5 starts from the sentiment, whose next step may move the score by two. So only the score gets its step.
        own = {label: student.guess(label, reading, known.get("sentiment")) for label in labels}
        return {label: guess.within(label, steps) if label == SCORE else guess for label, guess in own.items()}
    five = {label: student.guess(label, reading) for label in FIRST_LABELS}
    five[SCORE] = student.guess_score_blind(reading, five["sentiment"])
    doubt = 1 - math.prod(1 - guess.within(label, steps).doubt for label, guess in five.items())
    return {label: guess._replace(doubt=doubt) for label, guess in five.items()}


def _mistakes(guessed: Mapping[Label, Guess], given: Known, fused: bool, steps: int) -> Mistakes:
    """It may count a harmless mistake, never the reverse. So a lower threshold can only spoil fewer labels."""
    right = dict(given)
    if (gravity := GRAVITY.get(str(given["sentiment"]))) and (score := given[SCORE]) is not None:
        right[SCORE] = gravity.clamp(int(score))
    if given["utile"] is False:
        right[SCORE] = guessed[SCORE].value  # nobody reads it, unless `utile` is wrong

    def spoils(cause: Label, label: Label) -> bool:
        guess, value = guessed[cause].value, right[cause]
        if guess == value:
            return False
        if cause == label:
            return value is None or abs(VALUES[label].index(guess) - VALUES[label].index(value)) > steps * SLACK[label]
        if cause == "sentiment":
            return not fused  # there the score is guessed with it, and judged on its own
        # With or without the not-useful form, an answer that already is that form's gives the same label.
        return label == SCORE or given[label] != NOT_USEFUL_FORM[label]

    return [
        (cause, label, guess.doubt)
        for cause, guess in guessed.items()
        for label in _AFFECTS[cause]
        if spoils(cause, label)
    ]


def _limit(label: Label, calibration: Sequence[Mistakes], allowed: int) -> float:
    """The doubt at which one tweet too many would have this published label spoilt."""
    doubts = sorted(
        min((doubt for _, spoilt, doubt in tweet if spoilt == label), default=_ALWAYS) for tweet in calibration
    )
    return [*doubts, _ALWAYS][allowed]
