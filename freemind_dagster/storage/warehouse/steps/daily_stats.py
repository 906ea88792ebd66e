"""The SQL of `daily_stats`, and the same figures over several days."""

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY
from freemind_dagster.storage.warehouse.tables import DAILY_STATS

_ENGAGEMENT = "list_sum([favorite_count, retweet_count, reply_count, quote_count])"
_QUARTILES = f"quantile_cont({_ENGAGEMENT}::DOUBLE, [0.25, 0.5, 0.75])"
_FIGURES = f"""
    count(*) AS tweets, count(DISTINCT {HANDLE_KEY}) AS authors, count(in_reply_to) AS replies,
    count(*) FILTER (retweeted_status IS NOT NULL OR starts_with(full_text, 'RT @')) AS retweets,
    count(quoted_status) AS quotes,
    replies / tweets AS reply_share, retweets / tweets AS retweet_share, quotes / tweets AS quote_share,
    {_QUARTILES}[1] AS engagement_q1, {_QUARTILES}[2] AS engagement_median, {_QUARTILES}[3] AS engagement_q3"""
_AUTHOR = "min(screen_name) AS screen_name, count(*) AS tweets"
_TWEETS = f"deduped_tweets WHERE day {IN_DAYS}"
_SIGNED = f"{_TWEETS} AND deduped_tweets.screen_name IS NOT NULL"

_DAILY = f"""
WITH figures AS (SELECT day, {_FIGURES} FROM {_TWEETS} GROUP BY day),
authors AS (SELECT day, {_AUTHOR} FROM {_SIGNED} GROUP BY day, lower(deduped_tweets.screen_name)),
busiest AS (
    SELECT day, list({{screen_name: screen_name, tweets: tweets}} ORDER BY tweets DESC, screen_name)[:5] AS top_authors
    FROM authors GROUP BY day
)
SELECT * REPLACE (coalesce(top_authors, []) AS top_authors) FROM figures LEFT JOIN busiest USING (day) ORDER BY day
"""


def build_daily(db: Db, days: Days) -> None:
    db.replace_days(DAILY_STATS, _DAILY, days=days)


def daily(db: Db) -> list[Row]:
    return db.rows("FROM daily_stats ORDER BY day")


def overall(db: Db) -> Row:
    """The figures of `daily_stats`, over all its days together."""
    return db.rows(f"SELECT {_FIGURES} FROM deduped_tweets WHERE day IN (SELECT day FROM daily_stats)")[0]
