"""Customers' tweets: in order of urgency, by author, and how long they waited for a reply."""

from datetime import date
from typing import Literal

from freemind_dagster.domain.cases import PRESS
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.flags import DANGER_FLAGS, WordList
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.cases.signs import NAMED_AS_PRESS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading import word_lists
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

GRAVE = 7
REPEAT_DAYS = 30

# Subtracting the timestamps themselves would be an hour out across a change of the clocks.
CUSTOMERS = f"""(SELECT *, {HANDLE_KEY} AS author, (epoch(first_reply_at) - epoch(created_at)) / 60 AS delay
                 FROM tweets_enriched WHERE author_kind = 'customer')"""

# A tweet whose gravity is unknown goes in the middle, so that it isn't buried.
URGENCY = f"""{", ".join(f"list_contains(flags, '{flag}') DESC" for flag in DANGER_FLAGS)},
    coalesce(score_gravite, 5) DESC, len(flags) DESC, first_reply_at IS NULL DESC"""

_LISTED = f"""
WITH contacts AS (
    SELECT id, count(*) OVER (PARTITION BY author ORDER BY created_at
                              RANGE BETWEEN INTERVAL {REPEAT_DAYS} DAYS PRECEDING AND CURRENT ROW) - 1 AS earlier_tweets
    FROM {CUSTOMERS} WHERE author IN (SELECT author FROM {CUSTOMERS} WHERE {{which}})
)
SELECT id, created_at, screen_name, full_text, extra, url, utile, sentiment, type_probleme, score_gravite, flags,
       flag_words, first_reply_at, reply_kind, earlier_tweets,
       greatest(0, coalesce(delay, (export_end - epoch(created_at)) / 60))::BIGINT AS waited_minutes
FROM {CUSTOMERS} JOIN contacts USING (id),
     (SELECT epoch(max(created_at)) AS export_end FROM tweets_enriched WHERE created_at <= now())
WHERE {{which}}
"""

_GROUPS = {
    "all": "'all'",
    "type": "type_probleme",
    "gravity": f"""CASE WHEN score_gravite >= {GRAVE} THEN 'grave' WHEN score_gravite >= 4 THEN 'serious'
                        WHEN score_gravite >= 1 THEN 'mild' WHEN score_gravite <= 0 THEN 'none' END""",
    "week": "date_trunc('week', day)::DATE",
}


def by_urgency(db: Db, day: date) -> list[Row]:
    """Waiting counts in whole days: to the minute, it would leave no tie for repeat contact to break."""
    order = f"{URGENCY}, waited_minutes // 1440 DESC, earlier_tweets DESC, created_at, id"
    return db.rows(f"{_LISTED.format(which='day = $day')} ORDER BY {order}", day=day)


def history(db: Db, handle: str) -> list[Row]:
    """Oldest first."""
    return db.rows(f"{_LISTED.format(which='author = $author')} ORDER BY created_at, id", author=handle_key(handle))


def tweets_per_day(db: Db) -> dict[date, int]:
    rows = db.rows(f"SELECT day, count(*) AS n FROM {CUSTOMERS} GROUP BY day ORDER BY day")
    return {row["day"]: row["n"] for row in rows}


def delays(db: Db, by: Literal["all", "type", "gravity", "week"], window: Window) -> list[Row]:
    """One row for each group. The median is that of the tweets that have a reply."""
    return db.rows(
        f"""SELECT {_GROUPS[by]} AS grouped_by, count(*) AS tweets, count(delay) AS answered,
                   median(delay) AS median_minutes, count(*) FILTER (delay <= 1440) AS within_24h,
                   count(*) FILTER (reply_kind = 'help') AS helped
            FROM {CUSTOMERS} WHERE day BETWEEN $first AND $last GROUP BY 1 ORDER BY 1""",
        first=window.first or date.min,
        last=window.last or date.max,
    )


def persistent(db: Db, window: Window, limit: int, press: WordList) -> list[Row]:
    """The customers who wrote on the most days, if on more than one. The press and outage trackers are none."""
    return db.rows(
        f"""WITH returning_authors AS MATERIALIZED (
                SELECT author, min(screen_name) AS screen_name, min(name) AS name, count(DISTINCT day) AS days,
                       count(*) AS tweets, count(*) - count(delay) AS unanswered, max(day) AS last_day
                FROM {CUSTOMERS} WHERE day BETWEEN $first AND $last GROUP BY author HAVING days > 1
            ),
            read AS (SELECT customer AS author, bool_and(list_contains(signs, '{PRESS}')) AS is_press
                     FROM case_tweets GROUP BY author)
            SELECT screen_name, days, tweets, unanswered, last_day FROM returning_authors LEFT JOIN read USING (author)
            WHERE NOT coalesce(is_press, {NAMED_AS_PRESS})
            ORDER BY days DESC, tweets DESC, author LIMIT $limit""",
        first=window.first or date.min,
        last=window.last or date.max,
        limit=limit,
        **word_lists.parameters({PRESS: press}),
    )
