"""People's decisions. They are made in the journal, and copied to the warehouse by the next run."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.labels import LABELS, Labels
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.events import Log
from freemind_dagster.storage.rows import Row

Source = Literal["human", "debate"]


@dataclass(frozen=True)
class Review:
    id: int
    tweet_id: str
    decided_at: datetime
    reviewer: str
    source: Source
    labels: Labels | None
    """None goes back to the machine's labels."""
    note: str | None
    declared: Chosen = field(default_factory=dict)
    """The values of declared labels that a person chose, now or in the decisions that this one follows."""


class Ledger:
    """The journal's decisions, and its log, on one connection."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.log = Log(db)

    def add(
        self,
        tweet_id: str,
        labels: Labels | None,
        reviewer: str,
        source: Source,
        note: str | None,
        declared: Chosen | None = None,
    ) -> int:
        """Without `declared`, the values that stand for declared labels stay, unless `labels` takes all back."""
        if declared is None:
            declared = next((last.declared for last in self.history(tweet_id)[-1:]), {})
        content = labels and json.dumps(labels.model_dump() | ({"declared": dict(declared)} if declared else {}))
        cursor = self._db.execute(
            "INSERT INTO reviews (tweet_id, decided_at, reviewer, source, labels, note) VALUES (?, ?, ?, ?, ?, ?)",
            (tweet_id, datetime.now(UTC).isoformat(), reviewer, source, content, note),
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM reviews").fetchone()[0])

    def history(self, tweet_id: str) -> list[Review]:
        """Oldest first."""
        return self._select("tweet_id = ?", tweet_id)

    def between(self, first_id: int, last_id: int) -> list[Review]:
        return self._select("id BETWEEN ? AND ?", first_id, last_id)

    def _select(self, condition: str, *values: object) -> list[Review]:
        return [
            Review(
                row["id"],
                row["tweet_id"],
                datetime.fromisoformat(row["decided_at"]),
                row["reviewer"],
                row["source"],
                Labels.model_validate_json(row["labels"]) if row["labels"] else None,
                row["note"],
                json.loads(row["labels"] or "{}").get("declared", {}),
            )
            for row in self._db.execute(f"SELECT * FROM reviews WHERE {condition} ORDER BY id", values)
        ]


@contextmanager
def ledger(journal: Journal, *, exclusive: bool = False) -> Iterator[Ledger]:
    """With `exclusive`, what is read and added inside is one transaction."""
    with journal.transaction() if exclusive else journal.connect() as db:
        yield Ledger(db)


def add(
    journal: Journal,
    tweet_id: str,
    labels: Labels | None,
    *,
    reviewer: str,
    source: Source = "human",
    note: str | None = None,
) -> None:
    """Whatever was decided before. `review.decisions` looks for conflicts first."""
    with ledger(journal) as book:
        book.add(tweet_id, labels, reviewer, source, note)


def last_id(journal: Journal) -> int:
    with ledger(journal) as book:
        return book.last_id()


def since(journal: Journal, review_id: int) -> list[Row]:
    """The later decisions, as rows of the `reviews` table."""
    with journal.connect() as db:
        rows = db.execute("SELECT * FROM reviews WHERE id > ? ORDER BY id", (review_id,)).fetchall()
    return [
        {
            "review_id": row["id"],
            "id": row["tweet_id"],
            "decided_at": datetime.fromisoformat(row["decided_at"]),
            "reviewer": row["reviewer"],
            "label_source": row["source"],
            "note": row["note"],
            **_columns(json.loads(row["labels"] or "{}")),
        }
        for row in rows
    ]


def _columns(labels: Row) -> Row:
    declared = json.dumps(labels["declared"]) if "declared" in labels else None
    return {**{label: labels.get(label) for label in LABELS}, "declared": declared}
