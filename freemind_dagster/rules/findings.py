"""What the solver finds, as plain data that a transcript can keep."""

from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from freemind_dagster.domain.labels import LABELS, Label, Labels, Value

FEWEST_CLAUSES = 10
FEWEST_QUERIES = len(LABELS)

LabelSet = dict[Label, Value]
"""Five labels that may not fit together."""
Combination = dict[Label, tuple[Value, ...]]
"""Every label set in which each of these labels has one of the values listed."""


class _Finding(BaseModel):
    model_config = ConfigDict(frozen=True)


class Clause(_Finding):
    name: str
    """The rule's name, then what part of it this is, as in `GRAVITY_RANGE.negatif`."""
    french: str
    blocking: bool
    formula: str

    @property
    def rule(self) -> str:
        return self.name.partition(".")[0]


class Query(_Finding):
    """Whether one label's value satisfies the blocking clauses about it, given the other four."""

    label: Label
    value: Value | None
    clauses: list[str]
    satisfied: bool


class Ruling(_Finding):
    """The gate's answer to a verdict, with all that the solver did to give it."""

    clauses: list[Clause]
    queries: list[Query]
    broken: list[Clause]

    @property
    def checked(self) -> bool:
        asked = {query.label for query in self.queries}
        return len(self.clauses) >= FEWEST_CLAUSES and len(asked) >= FEWEST_QUERIES

    @property
    def accepted(self) -> bool:
        return self.checked and all(query.satisfied for query in self.queries)

    @property
    def warnings(self) -> list[Clause]:
        return [clause for clause in self.broken if not clause.blocking]

    @property
    def reasons(self) -> list[str]:
        """Why it is refused, in French."""
        reasons = [f"{clause.rule} : {clause.french}" for clause in self.broken if clause.blocking]
        if not self.checked:
            reasons.append(f"Il faut au moins {FEWEST_CLAUSES} clauses et {FEWEST_QUERIES} requêtes.")
        return reasons

    @property
    def counts(self) -> str:
        return f"{len(self.clauses)} clauses, {len(self.queries)} requêtes"


class Turn(_Finding):
    """One of Sherlock's suggestions, and Watson's answer."""

    labels: LabelSet
    probability: float | None
    """The product of the agents' probabilities; None unless each of A1 to A4 gave some."""
    changes: list[Label]
    """Where it differs from the agents' answers."""
    filled: list[Label]
    """Where the agents gave no valid answer."""
    broken: list[Clause]
    eliminated: list[Combination]


class Inquiry(_Finding):
    turns: list[Turn]
    standing: Labels | None
    """None when every turn was refuted."""
    ruling: Ruling | None


def spelled(value: object) -> str:
    """A value as the prompts and the tables write it."""
    return "?" if value is None else str(value).lower()


def label_set(labels: Labels) -> LabelSet:
    return {label: getattr(labels, label) for label in LABELS}


def in_words(labels: Mapping[Label, object] | Labels) -> str:
    if isinstance(labels, Labels):
        labels = label_set(labels)
    return ", ".join(f"{label} = {spelled(labels[label])}" for label in LABELS if label in labels)
