"""An LLM's beliefs weighed before they become answers: against how common each value is, or the built-in labeller's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from freemind_dagster.agents.prompting.team import SCORE, Plan, Task, known_labels
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.model import PRIORS, Known, Model, choose
from freemind_dagster.classifier.store import SavedModel
from freemind_dagster.domain.answers import CASCADE, Answer, Question
from freemind_dagster.domain.brand import Brand
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, VALUES, Label

Weigh = Callable[[Question, Label, Answer, Known], Answer]

# An LLM is far surer than it is right. A blend spreads this share of its belief over all values, so it rules none out.
_DOUBT = 0.05
# How fast a score gets rarer with each point away from its sentiment's base.
_PER_POINT = 4.0
_TWEETS_IN_HAND = 4096


@dataclass(frozen=True)
class Weighing:
    """A `Plan`. It asks what `plan` would, and A5 is shown the weighed answers. The journal keeps the LLM's own."""

    plan: Plan
    weigh: Weigh

    def next_tasks(self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]) -> list[Task]:
        return self.plan.next_tasks(question, labels, self._weighed(question, answers))

    def result(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> dict[Label, Answer]:
        return self.plan.result(question, labels, self._weighed(question, answers))

    def _weighed(self, question: Question, answers: Mapping[Label, Answer]) -> dict[Label, Answer]:
        """An invalid answer stays one, to be noticed and asked again."""
        weighed: dict[Label, Answer] = {}
        for label in (label for label in (*FIRST_LABELS, SCORE) if label in answers):
            answer = weighed[label] = answers[label]
            if not (answer.value is None or answer.earlier or answer.model.endswith(f"+{CASCADE}")):
                weighed[label] = self.weigh(question, label, answer, known_labels(question, weighed))
        return weighed


@dataclass(frozen=True)
class Lean:
    """A small model finds rare values far too often. This moves its close calls towards the common ones."""

    strength: float

    def __call__(self, question: Question, label: Label, answer: Answer, known: Known) -> Answer:
        gravity = GRAVITY.get(str(known.get("sentiment")))
        if not answer.probabilities or (label == SCORE and not gravity):
            return answer
        if label == SCORE and gravity:
            usual = np.exp(-_PER_POINT * np.abs(np.array(VALUES[SCORE]) - gravity.base))
        else:
            usual = np.array(PRIORS[label])
        return _answer(label, _belief(label, answer) * usual**self.strength, known, answer.model)


class Blend:
    """A weighted geometric mean of the two labellers' beliefs. `share` is the LLM's."""

    def __init__(self, built_in: SavedModel, share: float) -> None:
        self._built_in, self._share = built_in, share
        self._cues = lru_cache(_TWEETS_IN_HAND)(self._read)

    def __call__(self, question: Question, label: Label, answer: Answer, known: Known) -> Answer:
        cues = self._cues(question.full_text, question.ctx_before, question.brand)
        [own] = self._weights.conclude(cues, [replace(question, known=known)], [label])[label].probabilities
        doubted = (1 - _DOUBT) * _belief(label, answer) + _DOUBT / len(own)
        odds = own ** (1 - self._share) * doubted**self._share
        return _answer(label, odds, known, f"{answer.model}+{self._built_in.name}")

    def _read(self, text: str, parent: str | None, brand: Brand) -> Array:
        return self._weights.cues([Question("", text, parent, brand=brand)])

    @cached_property
    def _weights(self) -> Model:
        return self._built_in.load()


def _belief(label: Label, answer: Answer) -> Array:
    """With no log-probabilities, all of it is on the answer."""
    given = answer.probabilities
    return np.array([given.get(value, 0) if given else value == answer.value for value in VALUES[label]], float)


def _answer(label: Label, odds: Array, known: Known, model: str) -> Answer:
    [code], [probabilities], [confidence] = choose(label, odds[None] / odds.sum(), [known])
    likely = dict(zip(VALUES[label], probabilities.tolist(), strict=True))
    return Answer(VALUES[label][code], model, float(confidence), likely)
