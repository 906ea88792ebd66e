"""One tweet, with all that a reviewer needs to decide."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from freemind_dagster.domain.labels import FIRST_LABELS, Label, Labels, Value
from freemind_dagster.domain.trace import Trace
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.review import decisions
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.journal.reviews import Review
from freemind_dagster.storage.queries import current_tables, dossiers, explorer
from freemind_dagster.storage.queries.explorer import AgentAnswer
from freemind_dagster.storage.rows import Row

_LEAST_PROBABILITY = 0.05


class Alternative(NamedTuple):
    label: Label
    value: Value
    probability: float | None
    """None when it is the checker that proposes it."""


@dataclass(frozen=True)
class Case:
    row: Row
    trace: Trace
    facts: Facts
    answers: dict[Label, AgentAnswer]
    before: list[Row]
    after: list[Row]
    history: list[Review]
    seen: int
    """For `decisions.decide`."""

    @property
    def id(self) -> str:
        return str(self.row["id"])

    def proposal(self) -> Labels | None:
        """The likeliest labels that break no rule. Those of a settled tweet stand."""
        from freemind_dagster.rules.proposal import propose

        if self.row["label_source"] == "model":
            given = {label: answer.value for label, answer in self.answers.items()}
            likely = {label: answer.probabilities for label, answer in self.answers.items()}
            if standing := propose(likely, self.facts, given).standing:
                return standing
        with suppress(Unfit):
            return amend(self.row, {})
        return None

    def alternatives(self, chosen: Labels) -> list[Alternative]:
        """The checker's proposals, then the agents' runners-up, likeliest first."""
        runners_up = [
            Alternative(label, value, probability)
            for label, answer in self.answers.items()
            for value, probability in answer.probabilities.items()
            if label in FIRST_LABELS and probability >= _LEAST_PROBABILITY
        ]
        runners_up.sort(key=lambda other: -(other.probability or 0))
        found: dict[tuple[Label, Value], Alternative] = {}
        for other in (*(Alternative(change.field, change.after, None) for change in self.trace.proposals), *runners_up):
            if getattr(chosen, other.label) != other.value:
                found.setdefault((other.label, other.value), other)
        return list(found.values())


def load(home: Home, accounts: Accounts, tweet_id: str) -> Case | None:
    seen = reviews.last_id(home.journal)
    with current_tables.read(home) as db:
        row = dossiers.find(db, tweet_id)
        if row is None:
            return None
        answers = explorer.answers(db, tweet_id)
        before, after = explorer.thread(db, row)
    facts = facts_of(accounts, **{name: row[name] for name in ("full_text", "ctx_before", *dossiers.AUTHORS)})
    trace = Trace.model_validate(json.loads(row["a2a_trace"]))
    return Case(row, trace, facts, answers, before, after, decisions.history(home.journal, tweet_id), seen)
