"""The tables that repeat the journal, so that they can be queried and published: `reviews` and `runs`."""

from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import REVIEWS, RUNS

# Each tweet's standing decision. A row with no labels takes the earlier ones back.
DECISIONS = """(SELECT * FROM (FROM reviews QUALIFY review_id = max(review_id) OVER (PARTITION BY id))
                WHERE utile IS NOT NULL)"""


def last_copied(db: Db) -> int:
    return int(db.value("SELECT coalesce(max(review_id), 0) FROM reviews"))


def copy(db: Db, rows: list[Row]) -> None:
    """Add decisions to the warehouse, and mark their tweets' days as changed."""
    before = last_copied(db)
    db.insert(REVIEWS, rows)
    decided = "SELECT id FROM reviews WHERE review_id > $before"
    changes.mark_reviewed(
        db, db.column(f"SELECT DISTINCT day FROM {KNOWN_TWEETS} WHERE id IN ({decided})", before=before)
    )


def mirror(db: Db, records: list[RunRecord]) -> None:
    db.execute("DELETE FROM runs")
    db.insert(RUNS, [record.model_dump() for record in records])
