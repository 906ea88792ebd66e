"""The SQL of `raw_tweets`."""

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.tables import STAGED


def load_raw(db: Db, days: Days) -> None:
    db.execute(f"INSERT INTO raw_tweets FROM staged_tweets WHERE day {IN_DAYS} ORDER BY day", days=days)
    db.clear_days(STAGED, days)
