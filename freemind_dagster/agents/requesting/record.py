"""Where one request stands, as the journal keeps it after each reply. It holds no prompt."""

from dataclasses import dataclass, field
from typing import Any, Self

from freemind_dagster.agents.prompting.outputs import Problem
from freemind_dagster.domain.answers import Answer, chance_of_standing
from freemind_dagster.domain.labels import Label

MOST_ATTEMPTS = 3


@dataclass
class Record:
    answers: dict[Label, Answer] = field(default_factory=dict)
    attempts: int = 0
    problems: dict[Label, Problem] = field(default_factory=dict)
    """What the model is told at the next attempt."""
    shortened_for: int | None = None
    """The context size that the prompt didn't fit, if there was one."""
    crashed: bool = False
    """Whether a run has already put it off, because the server failed on this request alone."""
    cost: dict[str, Any] | None = None
    """Of the latest reply, for `freemind plan`."""

    @property
    def settled(self) -> bool:
        return self.attempts >= MOST_ATTEMPTS or (self.attempts > 0 and not self.problems)

    @property
    def valid(self) -> dict[Label, Answer]:
        return {label: answer for label, answer in self.answers.items() if answer.error is None}

    def reopened(self) -> Self:
        """To be asked again, for the labels that are not valid."""
        return type(self)(self.valid, shortened_for=self.shortened_for, crashed=self.crashed)

    def to_json(self) -> dict[str, Any]:
        answers = {label: _answer_to_json(answer) for label, answer in self.answers.items()}
        return {name: value for name, value in {**vars(self), "answers": answers}.items() if value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        answers = {label: _answer_from_json(label, answer) for label, answer in stored.get("answers", {}).items()}
        return cls(**{**stored, "answers": answers})


def _answer_to_json(answer: Answer) -> dict[str, Any]:
    fields = {name: value for name in Answer.__slots__ if (value := getattr(answer, name)) is not None}
    if answer.probabilities is not None:
        # As pairs, because a JSON key would turn a boolean or a score into text.
        fields["probabilities"] = list(answer.probabilities.items())
    return fields


def _answer_from_json(label: Label, stored: dict[str, Any]) -> Answer:
    if probabilities := stored.get("probabilities"):
        # Older records hold the probability of the exact value.
        stored = stored | {"confidence": chance_of_standing(label, stored["value"], dict(probabilities))}
    return Answer(**{"value": None, **stored, "probabilities": probabilities and dict(probabilities)})
