"""Giving a journal the decisions that it lacks."""

import json
from collections.abc import Sequence
from datetime import UTC

from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

_COLUMNS = "tweet_id, decided_at, reviewer, source, labels, note"


def identity(decision: Row) -> tuple[str, str]:
    """Of a row of the `reviews` table. Its number won't do: an older journal gives the same numbers again."""
    return decision["id"], decision["decided_at"].astimezone(UTC).isoformat()


def decisions(journal: Journal, rows: Sequence[Row]) -> int:
    """Add those of these rows of the `reviews` table that it lacks, and count them."""
    with journal.transaction() as db:
        held = {tuple(row) for row in db.execute("SELECT tweet_id, decided_at FROM reviews")}
        lost = [row for row in rows if identity(row) not in held]
        for row in lost:
            declared = {"declared": json.loads(row["declared"])} if row.get("declared") else {}
            labels = None if row["utile"] is None else json.dumps({label: row[label] for label in LABELS} | declared)
            values = (*identity(row), row["reviewer"], row["label_source"], labels, row["note"])
            number = db.execute(f"INSERT INTO reviews ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", values).lastrowid
            # The last one stands, so those that were made later move after it.
            later = "FROM reviews WHERE tweet_id = ? AND decided_at > ? AND id < ?"
            db.execute(f"INSERT INTO reviews ({_COLUMNS}) SELECT {_COLUMNS} {later} ORDER BY id", (*values[:2], number))
            db.execute(f"DELETE {later}", (*values[:2], number))
    return len(lost)
