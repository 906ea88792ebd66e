"""The SQL of `raw_tweets`."""

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.warehouse import wide_rows
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.tables import STAGED


def load_raw(db: Db, days: Days) -> None:
    # In date order, a later query skips the other days. That isn't worth the memory that sorting wide rows takes.
    order = "" if wide_rows.are_stored(db) else "ORDER BY day"
    db.execute(f"INSERT INTO raw_tweets FROM staged_tweets WHERE day {IN_DAYS} {order}", days=days)
    db.clear_days(STAGED, days)
