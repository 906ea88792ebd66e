"""All that is known about one tweet's labels, for whoever must explain or settle them."""

from dataclasses import dataclass
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.rules.findings import Inquiry
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables, dossiers


@dataclass(frozen=True)
class Dossier:
    row: dict[str, Any]
    """The tweet's row of `tweets_enriched`."""
    facts: Facts
    answers: dict[Label, Value | None]
    """The agents' own, before the checker."""
    probabilities: dict[Label, str | None]

    @property
    def labels(self) -> dict[Label, Value | None]:
        return {label: self.row[label] for label in LABELS}

    def inquire(self) -> Inquiry:
        from freemind_dagster.rules.proposal import propose

        return propose(self.probabilities, self.facts, self.answers)


def load_dossier(home: Home, accounts: Accounts, tweet_id: str) -> Dossier:
    home.require()
    with current_tables.read(home) as db:
        row = dossiers.find(db, tweet_id)
    if row is None:
        raise InputError(
            f"There is no labelled tweet with the id {tweet_id!r} in {home.root}. "
            "`freemind review list` shows the disputed ones."
        )
    context = {name: row.pop(name) for name in dossiers.AUTHORS}
    return Dossier(
        facts=facts_of(accounts, full_text=row["full_text"], ctx_before=row["ctx_before"], **context),
        answers={label: row.pop(f"{label}_answer") for label in LABELS},
        probabilities={label: row.pop(f"{label}_probabilities") for label in LABELS},
        row=row,
    )
