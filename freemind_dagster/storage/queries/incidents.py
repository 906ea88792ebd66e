"""What the detection of incidents reads, and the incidents found."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from freemind_dagster.domain.brief import Period
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import WordList
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries.customers import CUSTOMERS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import word_lists
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db

Spans = Sequence[tuple[int, int]]
"""The first and last hour of each episode. An episode's number is its place in the list, from 0.

A query that takes them also takes `days`, which must hold all the tweets that it reads for them.
"""

_HOUR = "floor(epoch(created_at) / 3600)::BIGINT"
_SPANS = """spans AS (SELECT unnest(range(len($firsts::BIGINT[]))) AS episode,
                             unnest($firsts::BIGINT[]) AS first, unnest($lasts::BIGINT[]) AS last)"""
_INSIDE = f"""{_SPANS}, customers AS NOT MATERIALIZED (FROM {CUSTOMERS} WHERE {ON_DAYS}), inside AS NOT MATERIALIZED (
    FROM customers JOIN (SELECT episode, unnest(range(first, last + 1)) AS hour FROM spans) ON hour = {_HOUR})"""
_NOTICE_HOURS_BEFORE, _NOTICE_HOURS_AFTER = 6, 12
TEXTS_READ = 400


class Hour(NamedTuple):
    number: int
    """Counted from 1970, so that a change of the clocks neither repeats nor skips one."""
    day: date
    of_day: int
    authors: int
    tweets: int = 0


def hours(db: Db) -> list[Hour]:
    rows = db.rows(
        f"""SELECT {_HOUR} AS number, min(day) AS day, hour(min(created_at)) AS of_day,
                   count(DISTINCT author) AS authors, count(*) AS tweets
            FROM {CUSTOMERS} GROUP BY number ORDER BY number"""
    )
    return [Hour(**row) for row in rows]


def _bounds(spans: Spans) -> dict[str, list[int]]:
    return {"firsts": [first for first, _ in spans], "lasts": [last for _, last in spans]}


def facts(db: Db, spans: Spans, notice: WordList, days: Days) -> list[Row]:
    """For each episode in order: its counts, the tweet that most of its customers react to, and an official notice."""
    return db.rows(
        f"""WITH {_INSIDE},
        counts AS (
            SELECT episode, count(DISTINCT author) AS authors, count(*) AS tweets,
                   count(*) FILTER (type_probleme = 'panne') / count(*) AS panne_share
            FROM inside GROUP BY episode
        ),
        parents AS (
            SELECT episode, coalesce(retweeted_status, quoted_status, in_reply_to) AS parent_id,
                   count(DISTINCT author) AS reacting
            FROM inside WHERE parent_id IS NOT NULL GROUP BY 1, 2 HAVING reacting > 1
            QUALIFY row_number() OVER (PARTITION BY episode ORDER BY reacting DESC, parent_id) = 1
        ),
        announcements AS MATERIALIZED (
            SELECT id, created_at, full_text FROM (
                SELECT *, {word_lists.SEARCHED} AS searched FROM tweets_enriched
                WHERE {ON_DAYS} AND author_kind <> 'customer' AND NOT starts_with(full_text, '@')
                  AND (author_kind = 'incident' OR in_reply_to IS NULL)
            ) WHERE {word_lists.has_words("notice")}
        ),
        notices AS (
            SELECT episode, id AS notice_id, full_text AS notice_text FROM spans JOIN announcements
            ON {_HOUR} BETWEEN first - {_NOTICE_HOURS_BEFORE} AND last + {_NOTICE_HOURS_AFTER}
            QUALIFY row_number() OVER (PARTITION BY episode ORDER BY abs({_HOUR} - first), created_at, id) = 1
        )
        SELECT authors, tweets, panne_share, parent_id, reacting / authors AS parent_share,
               parent.full_text AS parent_text, parent.author_kind AS parent_kind, notice_id, notice_text
        FROM counts LEFT JOIN parents USING (episode) LEFT JOIN notices USING (episode)
        LEFT JOIN tweets_enriched parent ON parent.id = parent_id ORDER BY episode""",
        **_bounds(spans),
        **word_lists.parameters({"notice": notice}),
        days=days,
    )


def texts(db: Db, spans: Spans, days: Days) -> list[Row]:
    """For each episode in order: its first tweets, and the texts of the customers' tweets that came just before."""
    return db.rows(
        f"""WITH {_INSIDE},
        ranked AS MATERIALIZED (SELECT id, row_number() OVER (ORDER BY created_at, id) AS rank FROM customers),
        starts AS (
            SELECT episode, min(rank) AS start, max(rank) AS finish FROM inside JOIN ranked USING (id) GROUP BY episode
        ),
        wanted AS (
            SELECT episode, start,
                   unnest(range(start - {TEXTS_READ}, least(start + {TEXTS_READ}, finish + 1))) AS rank
            FROM starts
        )
        SELECT list({{id: id, author: author, full_text: full_text, type_probleme: type_probleme}} ORDER BY rank)
                   FILTER (rank >= start) AS during,
               coalesce(list(full_text) FILTER (rank < start), []) AS before
        FROM wanted JOIN ranked USING (rank) JOIN customers USING (id) GROUP BY episode ORDER BY episode""",
        **_bounds(spans),
        days=days,
    )


def every(db: Db) -> list[Row]:
    return db.rows("FROM incidents ORDER BY started_at")


def outage_shares(db: Db, ids: Sequence[str], days: Days) -> dict[str, Row]:
    """By incident, what its kind depends on and its row may not hold. `days` must hold all of their tweets."""
    rows = db.rows(
        f"""SELECT incident_id, panne_share, parent.author_kind AS parent_kind
            FROM (SELECT incident_id, parent_id, count(*) FILTER (type_probleme = 'panne') / count(*) AS panne_share
                  FROM (FROM incidents WHERE list_contains($ids, incident_id))
                  JOIN (SELECT created_at, type_probleme FROM {CUSTOMERS} WHERE {ON_DAYS})
                    ON created_at >= started_at AND created_at < ended_at
                  GROUP BY incident_id, parent_id)
            LEFT JOIN tweets_enriched parent ON parent.id = parent_id""",
        ids=ids,
        days=days,
    )
    return {row["incident_id"]: row for row in rows}


def unless_parent_on(db: Db, days: Days) -> list[Row]:
    """The incidents, but for those that react to a tweet of these days."""
    parents = f"(SELECT id FROM tweets_enriched WHERE {ON_DAYS})"
    return db.rows(f"FROM incidents ANTI JOIN {parents} ON id = parent_id", days=days)


def days_of(incident: Row) -> list[date]:
    last = (incident["ended_at"] - timedelta(seconds=1)).astimezone(DAY_ZONE).date()
    return Period(first=incident["day"], last=last).days


def latest_tweet_at(db: Db) -> datetime | None:
    """Of all that is imported, materialised or not. Tweets dated in the future don't count."""
    latest: datetime | None = db.value(f"SELECT max(created_at) FROM {KNOWN_TWEETS} WHERE created_at <= now()")
    return latest
