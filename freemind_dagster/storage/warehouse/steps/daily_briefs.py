"""Filling `daily_briefs`."""

from collections.abc import Sequence
from datetime import date

from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import BRIEFS


def stored_surroundings(db: Db) -> dict[date, str | None]:
    """For every day with tweets. None if its brief is missing, or dropped something that may be right by now."""
    rows = db.rows(
        """SELECT day, if(dropped = 0, surroundings_hash, NULL) AS hash
           FROM (SELECT DISTINCT day FROM tweets_enriched) LEFT JOIN daily_briefs USING (day) ORDER BY day"""
    )
    return {row["day"]: row["hash"] for row in rows}


def store(db: Db, rows: Sequence[Row]) -> None:
    db.clear_days(BRIEFS, [row["day"] for row in rows])
    db.insert(BRIEFS, rows)
