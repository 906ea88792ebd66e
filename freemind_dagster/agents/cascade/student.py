"""The built-in labeller, adapted to one LLM: a small correction of its odds, learnt in a fraction of a second."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from freemind_dagster.agents.prompting.team import SCORE
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.metrics import MISSING, encode
from freemind_dagster.classifier.model import Known, Model
from freemind_dagster.domain.answers import Question, chance_of_standing
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, LABELS, VALUES, Label, Value

# How firmly the built-in labeller's own odds hold against the sample.
_PENALTY = 3.0
_BIAS = 1.0
_SCORES = np.array(VALUES[SCORE])
_REACH = max(max(base - low, high - base) for base, low, high in GRAVITY.values())
_STEPS = np.arange(-_REACH, _REACH + 1)
"""A score is learnt as a step from its sentiment's base, which all sentiments share."""
_IMPOSSIBLE = -30.0


class Guess(NamedTuple):
    value: Value
    doubt: float
    probabilities: Array

    def within(self, label: Label, steps: int) -> "Guess":
        """The same, doubted only for being further off than that."""
        return self._replace(doubt=1 - chance_of_standing(label, self.value, self.by_value(label))) if steps else self

    def by_value(self, label: Label) -> dict[Value, float]:
        return dict(zip(VALUES[label], self.probabilities.tolist(), strict=True))


def read(model: Model, questions: Sequence[Question]) -> Array:
    """All that the student knows of each tweet: the model's probabilities for A1 to A4, side by side."""
    predictions = model.predict(questions, FIRST_LABELS)
    return np.hstack([predictions[label].probabilities for label in FIRST_LABELS])


@dataclass(frozen=True, eq=False)
class Student:
    corrections: Mapping[Label, Array]

    @classmethod
    def learn(cls, readings: Array, answers: Sequence[Known]) -> Self:
        """From the LLM's five answers for each reading. Invalid and skipped answers teach nothing."""
        truth, corrections = encode(answers), {}
        for label in LABELS:
            cases = [
                _case(label, reading, given.get("sentiment")) for reading, given in zip(readings, answers, strict=True)
            ]
            inputs, odds = (np.array(column) for column in zip(*cases, strict=True))
            codes = truth[label]
            if label == SCORE:
                codes = np.array([_step_of(given) for given in answers])
            usable = (codes != MISSING) & (odds[np.arange(len(codes)), codes] > _IMPOSSIBLE)
            corrections[label] = _fit(inputs[usable], odds[usable], codes[usable])
        return cls(corrections)

    @property
    def knows_every_value(self) -> bool:
        """Not if it learnt before a value was declared."""
        return all(self.corrections[label].shape[1] == len(VALUES[label]) for label in FIRST_LABELS)

    def guess(self, label: Label, reading: Array, sentiment: Value | None = None) -> Guess:
        """A score needs its `sentiment`. Without one, it is all doubt."""
        inputs, odds = _case(label, reading, sentiment)
        logits = odds + inputs @ self.corrections[label]
        probabilities = np.exp(logits - logits.max())
        probabilities /= probabilities.sum()
        if label == SCORE:
            if sentiment is None:
                return Guess(0, 1, np.zeros(len(_SCORES)))
            probabilities = probabilities @ (GRAVITY[str(sentiment)].base + _STEPS[:, None] == _SCORES)
        best = int(probabilities.argmax())
        return Guess(VALUES[label][best], 1 - float(probabilities[best]), probabilities)

    def guess_score_blind(self, reading: Array, sentiment: Guess) -> Guess:
        """When the sentiment is a guess too: the score for that sentiment, with the doubt that any other would cast."""
        each = np.array([self.guess(SCORE, reading, value).probabilities for value in VALUES["sentiment"]])
        probabilities, value = sentiment.probabilities @ each, self.guess(SCORE, reading, sentiment.value).value
        return Guess(value, 1 - float(probabilities[VALUES[SCORE].index(value)]), probabilities)


_ENDS = np.cumsum([len(VALUES[label]) for label in FIRST_LABELS])
_COLUMNS = {label: slice(end - len(VALUES[label]), end) for label, end in zip(FIRST_LABELS, _ENDS, strict=True)}


def _case(label: Label, reading: Array, sentiment: Value | None) -> tuple[Array, Array]:
    """What the correction reads, and the log-odds that it corrects."""
    if label != SCORE:
        return np.append(reading, _BIAS), np.log(reading[_COLUMNS[label]] + 1e-6)
    inputs = np.concatenate([reading, [sentiment == value for value in VALUES["sentiment"]], [_BIAS]])
    if sentiment is None:
        return inputs, np.zeros(len(_STEPS))
    gravity = GRAVITY[str(sentiment)]
    in_range = (gravity.low <= gravity.base + _STEPS) & (gravity.base + _STEPS <= gravity.high)
    return inputs, np.where(in_range, -np.abs(_STEPS), _IMPOSSIBLE)


def _step_of(given: Known) -> int:
    score, gravity = given[SCORE], GRAVITY.get(str(given["sentiment"]))
    return int(gravity.clamp(int(score)) - gravity.base - _STEPS[0]) if gravity and score is not None else MISSING


def _fit(inputs: Array, odds: Array, codes: Array) -> Array:
    """A logistic regression that starts from `odds`, and is penalised for leaving them."""
    shape = (inputs.shape[1], odds.shape[1])
    wanted = codes[:, None] == np.arange(shape[1])

    def loss(flat: Array) -> tuple[float, Array]:
        logs = log_softmax(odds + inputs @ flat.reshape(shape), axis=1)
        slope = (inputs.T @ (np.exp(logs) - wanted)).ravel() + _PENALTY * flat
        return _PENALTY / 2 * flat @ flat - logs[wanted].sum(), slope

    fitted: Array = minimize(loss, np.zeros(shape[0] * shape[1]), jac=True, method="L-BFGS-B").x
    return fitted.reshape(shape).round(4)
