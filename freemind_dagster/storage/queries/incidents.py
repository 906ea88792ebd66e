"""What the detection of incidents reads, and the incidents found."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from freemind_dagster.domain.brief import Period
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.places import gazetteer
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries.customers import CUSTOMERS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

if TYPE_CHECKING:
    import pyarrow as pa

_HOUR = "floor(epoch(created_at) / 3600)::BIGINT"
# Each incident's tweets, in a query that is given `days`. One from an earlier release lists none, and has its hours'.
MEMBERS = f"""(
    SELECT incident_id, unnest(tweet_ids) AS id FROM incidents
    WHERE day <= list_max($days::DATE[]) AND ended_at > list_min($days::DATE[]) UNION ALL
    SELECT incident_id, id FROM (SELECT incident_id, started_at, ended_at FROM incidents WHERE tweet_ids IS NULL)
    JOIN (SELECT id, created_at FROM {CUSTOMERS} WHERE {ON_DAYS})
      ON created_at >= started_at AND created_at < ended_at)"""
TEXTS_READ = 150


class Hour(NamedTuple):
    number: int
    """Counted from 1970, so that a change of the clocks neither repeats nor skips one."""
    day: date
    of_day: int
    authors: int
    tweets: int = 0


class Reports(NamedTuple):
    """The customers who first name this place, on its day, in this hour. Whatever the label: one can be wrong."""

    place: str
    hour: int
    authors: int


class Notice(NamedTuple):
    at: float
    """In seconds since 1970."""
    id: str
    hour: int
    sign: str
    places: list[str]


class Post(NamedTuple):
    """A customer's tweet, without its text."""

    at: float
    id: str
    hour: int
    author: str
    is_outage: bool
    parent: str | None
    places: list[str]


def hours(db: Db) -> list[Hour]:
    rows = db.rows(
        f"""SELECT {_HOUR} AS number, min(day) AS day, hour(min(created_at)) AS of_day,
                   count(DISTINCT author) AS authors, count(*) AS tweets
            FROM {CUSTOMERS} GROUP BY number ORDER BY number"""
    )
    return [Hour(**row) for row in rows]


def reports(db: Db) -> list[Reports]:
    """A tweet counts once, for the first of its places that lies in a known department, if one does."""
    found = db.arrow(
        f"""SELECT place, hour, count(*) FROM (
                SELECT coalesce(list_filter(places, lambda name: list_contains($known, name))[1], places[1]) AS place,
                       min({_HOUR}) AS hour
                FROM incident_signs WHERE sign IN ('report', 'mention') GROUP BY place, day, author
            ) GROUP BY ALL""",
        known=list(gazetteer().places),
    )
    return [Reports(*row) for row in _tuples(found)]


def notices(db: Db) -> list[Notice]:
    rows = db.rows(
        f"""SELECT epoch(created_at) AS at, id, {_HOUR} AS hour, sign, places FROM incident_signs
            WHERE sign NOT IN ('report', 'mention') ORDER BY created_at, id"""
    )
    return [Notice(**row) for row in rows]


def posts(db: Db, spans: Sequence[tuple[int, int]], days: Days) -> list[list[Post]]:
    """For each first and last hour, its tweets in order. `days` must hold them all."""
    span_of = {hour: number for number, (first, last) in enumerate(spans) for hour in range(first, last + 1)}
    table = db.arrow(
        f"""SELECT epoch(created_at), id, {_HOUR} AS hour, author, type_probleme IS NOT DISTINCT FROM 'panne',
                   coalesce(retweeted_status, quoted_status, in_reply_to), coalesce(places, [])
            FROM (FROM {CUSTOMERS} WHERE {ON_DAYS}) LEFT JOIN (SELECT id, places FROM incident_signs) USING (id)
            WHERE hour IN (SELECT unnest($hours::BIGINT[])) ORDER BY created_at, id""",
        hours=list(span_of),
        days=days,
    )
    found: list[list[Post]] = [[] for _ in spans]
    for post in map(Post._make, _tuples(table)):
        found[span_of[post.hour]].append(post)
    return found


def _tuples(table: "pa.Table") -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def texts(db: Db, ids: Sequence[str], days: Days | None = None) -> dict[str, Row]:
    """`days`, if it is known to hold them all, spares reading the others."""
    import pyarrow as pa

    if not ids:
        return {}
    with db.given("wanted", pa.table({"id": pa.array(ids, pa.string())})):
        rows = db.rows(
            f"""SELECT id, {HANDLE_KEY} AS author, author_kind, type_probleme, full_text, {READABLE} AS text
                FROM tweets_enriched WHERE id IN (FROM wanted) AND {ON_DAYS if days else "true"}""",
            **({"days": days} if days else {}),
        )
    return {row["id"]: row for row in rows}


def texts_before(db: Db, moments: Sequence[int], days: Days) -> list[list[str]]:
    """For each moment, in seconds since 1970, the customers' texts that came just before. `days` must hold them."""
    rows = db.rows(
        f"""WITH customers AS NOT MATERIALIZED (FROM {CUSTOMERS} WHERE {ON_DAYS}),
            ranked AS MATERIALIZED (
                SELECT id, epoch(created_at) AS posted, row_number() OVER (ORDER BY created_at, id) AS rank
                FROM customers
            ),
            wanted AS (
                SELECT moment, unnest(range(last - {TEXTS_READ} + 1, last + 1)) AS rank
                FROM (SELECT DISTINCT unnest($moments::DOUBLE[]) AS moment)
                ASOF JOIN (SELECT posted, max(rank) AS last FROM ranked GROUP BY posted) ON moment > posted
            )
            SELECT moment, list({READABLE}) AS texts
            FROM wanted JOIN ranked USING (rank) JOIN customers USING (id) GROUP BY moment""",
        moments=moments,
        days=days,
    )
    found = {row["moment"]: row["texts"] for row in rows}
    return [found.get(moment, []) for moment in moments]


def every(db: Db, *, with_tweets: bool = False, since: datetime | None = None) -> list[Row]:
    left_out = "leads_hash" if with_tweets else "leads_hash, tweet_ids"
    return db.rows(
        f"""SELECT * EXCLUDE ({left_out}) FROM incidents WHERE $since::TIMESTAMPTZ IS NULL OR ended_at > $since
            ORDER BY started_at, incident_id""",
        since=since,
    )


def tweets_of(db: Db, incident: Row, limit: int) -> list[Row]:
    """Its first tweets."""
    return db.rows(
        f"""FROM tweets_enriched WHERE {ON_DAYS} AND id IN (SELECT id FROM {MEMBERS} WHERE incident_id = $name)
            ORDER BY created_at, id LIMIT $limit""",
        name=incident["incident_id"],
        days=days_of(incident),
        limit=limit,
    )


def outage_shares(db: Db, ids: Sequence[str], days: Days) -> dict[str, Row]:
    """By incident, what its kind depends on and its row may not hold. `days` must hold all of their tweets."""
    rows = db.rows(
        f"""SELECT incident_id, panne_share, parent.author_kind AS parent_kind
            FROM (SELECT incident_id, count(*) FILTER (type_probleme = 'panne') / count(*) AS panne_share
                  FROM {MEMBERS} JOIN (SELECT id, type_probleme FROM tweets_enriched WHERE {ON_DAYS}) USING (id)
                  WHERE list_contains($ids, incident_id) GROUP BY incident_id)
            JOIN (SELECT incident_id, parent_id FROM incidents) USING (incident_id)
            LEFT JOIN tweets_enriched parent ON parent.id = parent_id""",
        ids=ids,
        days=days,
    )
    return {row["incident_id"]: row for row in rows}


def leads_unless_parent_on(db: Db, days: Days) -> set[str]:
    """The `leads_hash` of the incidents, but for those that react to a tweet of these days."""
    reacting = f"SELECT leads_hash FROM incidents WHERE parent_id IN (SELECT id FROM tweets_enriched WHERE {ON_DAYS})"
    return set(db.column(f"SELECT leads_hash FROM incidents EXCEPT {reacting}", days=days))


def days_of(incident: Row) -> list[date]:
    last = (incident["ended_at"] - timedelta(seconds=1)).astimezone(DAY_ZONE).date()
    return Period(first=incident["day"], last=last).days


def latest_tweet_at(db: Db) -> datetime | None:
    """Of all that is imported, materialised or not. Tweets dated in the future don't count."""
    latest: datetime | None = db.value(f"SELECT max(created_at) FROM {KNOWN_TWEETS} WHERE created_at <= now()")
    return latest
