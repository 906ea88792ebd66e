"""What an agent is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freemind_dagster.domain.labels import FIRST_LABELS, Label, Value

LEAST_PROBABILITY = 0.001
"""A less likely value is left out of a label's stored probabilities."""

CASCADE = "cascade"
"""Ends a cascade's name as ` cascade=0.95`, and that of the model behind one of its guesses as `+cascade`."""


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
