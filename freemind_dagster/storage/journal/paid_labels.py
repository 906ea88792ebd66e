"""The journal's copy of the labels that a model server was paid for, from which a warehouse gets them back."""

import json
from collections.abc import Sequence

from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

_LATEST = """SELECT tweet_id, row FROM paid_labels WHERE row IS NOT NULL AND id IN (
    SELECT max(id) FROM paid_labels WHERE label = :label AND tweet_id IN (SELECT value FROM json_each(:ids))
    GROUP BY tweet_id)"""


def any_paid(journal: Journal) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM paid_labels LIMIT 1").fetchone() is not None


def add(journal: Journal, label: str, rows: Sequence[Row]) -> None:
    with journal.transaction() as db:
        db.executemany(
            "INSERT INTO paid_labels (tweet_id, label, row) VALUES (?, ?, ?)",
            [(row["id"], label, json.dumps(row, default=str)) for row in rows],
        )


def supersede(journal: Journal, label: str, ids: Sequence[str]) -> None:
    """Note that these tweets now carry a free label. Their paid answers stay in the journal."""
    with journal.connect() as db:
        db.execute(
            f"INSERT INTO paid_labels (tweet_id, label) SELECT tweet_id, :label FROM ({_LATEST})",
            {"label": label, "ids": json.dumps(ids)},
        )


def current(journal: Journal, label: str, ids: Sequence[str]) -> dict[str, Row]:
    with journal.connect() as db:
        rows = db.execute(_LATEST, {"label": label, "ids": json.dumps(ids)})
        return {tweet_id: json.loads(row) for tweet_id, row in rows}
