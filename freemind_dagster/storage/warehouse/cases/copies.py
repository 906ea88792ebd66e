"""`case_actions`, which repeats the journal."""

from collections.abc import Sequence
from datetime import date

from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db


def last_copied(db: Db) -> int:
    return int(db.value("SELECT coalesce(max(event_id), 0) FROM case_actions"))


def every(db: Db) -> list[Row]:
    return db.rows("FROM case_actions ORDER BY event_id")


def days_of(db: Db, actions: Sequence[Row]) -> list[date]:
    """Those of the tweets that these actions are about."""
    select = "SELECT DISTINCT day FROM tweets_enriched WHERE id IN (SELECT unnest($ids::VARCHAR[]))"
    return db.column(select, ids=list({action["id"] for action in actions})) if actions else []
