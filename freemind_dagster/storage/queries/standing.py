"""How far a home's tables have got."""

from datetime import date, datetime
from typing import NamedTuple

from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables, incidents
from freemind_dagster.storage.warehouse import changes


class Standing(NamedTuple):
    newest_tweet: datetime | None
    waiting_days: list[date]
    unpublished: bool


def read(home: Home) -> Standing:
    """While a run holds the warehouse, only what is published can be seen."""
    if not home.warehouse.exists() and not home.published.exists():
        return Standing(None, [], unpublished=False)
    with current_tables.read(home) as db:
        if db.value("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'pending_steps'"):
            return Standing(incidents.latest_tweet_at(db), changes.changed_days(db), changes.is_unpublished(db))
        newest = db.value("SELECT max(created_at) FROM tweets_enriched WHERE created_at <= now()")
        return Standing(newest, [], unpublished=False)
