"""People's decisions. They are made in the journal, and copied to the warehouse by the next run."""

import json
from datetime import UTC, datetime
from typing import Literal

from freemind_dagster.domain.labels import LABELS, Labels
from freemind_dagster.storage import changes
from freemind_dagster.storage.changes import KNOWN_TWEETS
from freemind_dagster.storage.db import Db, Row
from freemind_dagster.storage.journal import Journal
from freemind_dagster.storage.tables import REVIEWS

# Each tweet's standing decision. A row with no labels takes the earlier ones back.
DECISIONS = """(SELECT * FROM (FROM reviews QUALIFY review_id = max(review_id) OVER (PARTITION BY id))
                WHERE utile IS NOT NULL)"""


def add(
    journal: Journal,
    tweet_id: str,
    labels: Labels | None,
    *,
    reviewer: str,
    source: Literal["human", "debate"] = "human",
    note: str | None = None,
) -> None:
    with journal.connect() as db:
        db.execute(
            "INSERT INTO reviews (tweet_id, decided_at, reviewer, source, labels, note) VALUES (?, ?, ?, ?, ?, ?)",
            (tweet_id, datetime.now(UTC).isoformat(), reviewer, source, labels and labels.model_dump_json(), note),
        )


def last_copied(db: Db) -> int:
    return int(db.value("SELECT coalesce(max(review_id), 0) FROM reviews"))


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
            **(json.loads(row["labels"]) if row["labels"] else dict.fromkeys(LABELS)),
        }
        for row in rows
    ]


def copy(db: Db, rows: list[Row]) -> None:
    """Add decisions to the warehouse, and mark their tweets' days as changed."""
    before = last_copied(db)
    db.insert(REVIEWS, rows)
    decided = "SELECT id FROM reviews WHERE review_id > $before"
    changes.mark_changed(
        db, db.column(f"SELECT DISTINCT day FROM {KNOWN_TWEETS} WHERE id IN ({decided})", before=before)
    )
