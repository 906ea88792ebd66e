"""What an agent is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.labels import FIRST_LABELS, VALUES, Label, Value

LEAST_PROBABILITY = 0.001
"""A less likely value is left out of a label's stored probabilities."""

CASCADE = "cascade"
"""Ends a cascade's name as ` cascade=0.95`, and that of the model behind one of its guesses as `+cascade`."""

SLACK: dict[Label, int] = {"utile": 0, "categorie": 0, "sentiment": 1, "type_probleme": 0, "score_gravite": 1}
"""How many places of `VALUES` an answer may be off and be left as it is. Two readers often differ by one on a scale."""


def chance_of_standing(label: Label, value: Value, probabilities: Mapping[Value, float]) -> float:
    """An answer's confidence: the chance that a reviewer would leave it as it is."""
    place, slack = VALUES[label].index(value), SLACK[label]
    near = VALUES[label][max(place - slack, 0) : place + slack + 1]
    return min(round(sum(probabilities.get(each, 0.0) for each in near), 6), 1.0)


def counted_in_confidence(utile: Value | None) -> tuple[Label, ...]:
    """A tweet's confidence is the lowest of these answers'. The not-useful form fixes the two others."""
    return ("utile", "sentiment") if utile is False else FIRST_LABELS


@dataclass(frozen=True, slots=True)
class Question:
    """A tweet in its context. Labels depend on these four texts and on `known`, never on `id`."""

    id: str
    full_text: str
    ctx_before: str | None = None
    ctx_after: str | None = None
    ctx_refs: str | None = None
    known: Mapping[Label, Value | None] = field(default_factory=dict)
    """For A5, the stored answers of A1 to A4. None stands for an invalid one."""
    examples: str = ""
    """Reviewed tweets to show first. They change with each review, so they are no part of what identifies a request."""
    brand: Brand = FREE
    """Whom it is sent to, for the built-in labeller."""


class Origin(NamedTuple):
    """What a stored label says of who gave it."""

    labeller: str
    prompt_version: str | None


@dataclass(frozen=True, slots=True)
class Answer:
    """One agent's answer. With no value and no error, A5 was skipped because the tweet is not useful."""

    value: Value | None
    model: str
    confidence: float | None = None
    probabilities: Mapping[Value, float] | None = None
    error: str | None = None
    """Why the output is invalid."""
    raw: str | None = None
    """The invalid output, as the model gave it."""
    earlier: Origin | None = None
    """Set when it was paid for under the prompts of an earlier release."""
