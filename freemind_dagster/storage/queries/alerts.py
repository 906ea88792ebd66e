"""What alerts are raised from."""

from datetime import date, datetime, timedelta

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import DANGER_FLAGS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import literals

_DANGERS = f"""SELECT id, created_at, list_intersect(flags, [{literals(DANGER_FLAGS)}]) AS flags FROM tweets_enriched
               WHERE {{which}} AND list_has_any(flags, [{literals(DANGER_FLAGS)}]) ORDER BY created_at, id"""


def newest_tweet_at(db: Db, now: datetime) -> datetime | None:
    """Tweets dated in the future don't count."""
    newest: datetime | None = db.value("SELECT max(created_at) FROM tweets_enriched WHERE created_at <= $now", now=now)
    return newest


def dangers(db: Db, since: datetime) -> list[Row]:
    return db.rows(_DANGERS.format(which="created_at >= $since"), since=since)


def dangers_on(db: Db, days: Days) -> list[Row]:
    return db.rows(_DANGERS.format(which=ON_DAYS), days=days) if days else []


def brief_of(db: Db, day: date) -> Row | None:
    return next(iter(db.rows("SELECT status, subject, confidence FROM daily_briefs WHERE day = $day", day=day)), None)


def hours_with_tweets(db: Db, newest: datetime, span: timedelta) -> list[datetime]:
    """The last tweet of each, in order."""
    return db.column(
        """SELECT max(created_at) FROM tweets_enriched WHERE created_at BETWEEN $first AND $newest
           GROUP BY floor(epoch(created_at) / 3600) ORDER BY 1""",
        first=newest - span,
        newest=newest,
    )
