"""The SQL of `deduped_tweets`."""

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.tables import DEDUPED


def dedupe(db: Db, days: Days) -> None:
    select = f"SELECT * EXCLUDE (is_duplicate) FROM raw_tweets WHERE day {IN_DAYS} AND NOT is_duplicate"
    db.replace_days(DEDUPED, select, days=days)
