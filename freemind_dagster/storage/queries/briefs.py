"""What a brief is extracted from, and what it is validated against."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Literal, NamedTuple

from freemind_dagster.domain.brief import Decision
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import FLAGS
from freemind_dagster.domain.labels import VALUES
from freemind_dagster.storage.journal.brief_records import Record
from freemind_dagster.storage.queries.customers import CUSTOMERS, GRAVE, URGENCY
from freemind_dagster.storage.queries.incidents import MEMBERS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

Unit = Literal["day", "week"]

DOUBTFUL = 0.4
_QUOTES = 3
_PERIOD = "date_trunc($unit, day)::DATE"

_COUNTED = {
    "useful": "utile",
    "grave": f"score_gravite >= {GRAVE}",
    "answered": "delay IS NOT NULL",
    "answered_24h": "delay <= 1440",
    "redirected": "reply_kind = 'redirect'",
    "grave_unanswered": f"score_gravite >= {GRAVE} AND delay IS NULL",
    "doubtful": f"checker_status = 'fail' OR confidence < {DOUBTFUL}",
    **{f"type_{kind}": f"utile AND type_probleme = '{kind}'" for kind in VALUES["type_probleme"]},
    **{f"flag_{flag}": f"list_contains(flags, '{flag}')" for flag in FLAGS},
}
NO_TWEET: Row = {"tweets": 0, "authors": 0, "median_delay": None, "hours": {}, **dict.fromkeys(_COUNTED, 0)}


def figures(db: Db, days: Days, unit: Unit) -> dict[date, Row]:
    """By each period's first day. A period with no customer tweet is left out."""
    rows = db.rows(
        f"""SELECT {_PERIOD} AS period, count(*) AS tweets, count(DISTINCT author) AS authors,
                   median(delay) AS median_delay, histogram(hour(created_at)) AS hours,
                   {", ".join(f"count(*) FILTER ({test}) AS {name}" for name, test in _COUNTED.items())}
            FROM {CUSTOMERS} WHERE day {IN_DAYS} GROUP BY period""",
        days=days,
        unit=unit,
    )
    return {row.pop("period"): row for row in rows}


def urgent_tweets(db: Db, days: Days, unit: Unit) -> list[Row]:
    """Each period's most urgent tweets, one for an author."""
    order = f"{URGENCY}, created_at, id"
    return db.rows(
        f"""WITH candidates AS (
                SELECT {_PERIOD} AS period, id, created_at, score_gravite, flags, first_reply_at, reply_kind
                FROM {CUSTOMERS}
                WHERE day {IN_DAYS} AND (score_gravite > 0 OR flags <> [])
                QUALIFY row_number() OVER (PARTITION BY period, author ORDER BY {order}) = 1
            ),
            chosen AS (FROM candidates QUALIFY row_number() OVER (PARTITION BY period ORDER BY {order}) <= {_QUOTES})
            FROM chosen JOIN (SELECT id, full_text FROM tweets_enriched) USING (id) ORDER BY period, {order}""",
        days=days,
        unit=unit,
    )


# Validation starts again from the imported tweets, and takes only labels, flags and kinds from `tweets_enriched`.
_IMPORTED = f"""(
    SELECT t.id, t.day, t.created_at, t.in_reply_to, t.author, e.* EXCLUDE (id)
    FROM (SELECT *, {HANDLE_KEY} AS author FROM deduped_tweets) t
    JOIN (SELECT id, author_kind, utile, type_probleme, score_gravite, flags, reply_kind, checker_status, confidence
          FROM tweets_enriched) e USING (id))"""


class Imported(NamedTuple):
    """A customer's tweet, with times as seconds since 1970."""

    day: date
    author: str
    posted: float
    hour: int
    replied: float | None
    incident_id: str | None
    utile: bool | None
    type_probleme: str | None
    score_gravite: int | None
    flags: list[str]
    reply_kind: str | None
    checker_status: str
    confidence: float | None


def imported_tweets(db: Db, days: Days) -> Iterator[Imported]:
    rows = db.tuples(
        f"""SELECT {", ".join(Imported._fields)}
            FROM (SELECT *, epoch(created_at) AS posted, hour(created_at) AS hour FROM {_IMPORTED}
                  WHERE author_kind = 'customer' AND day {IN_DAYS}) t
            LEFT JOIN {MEMBERS} m ON m.id = t.id
            LEFT JOIN (SELECT in_reply_to, epoch(min(created_at)) AS replied FROM {_IMPORTED}
                       WHERE author_kind = 'operator' GROUP BY in_reply_to) r ON r.in_reply_to = t.id""",
        days=days,
    )
    return map(Imported._make, rows)


def imported_per_day(db: Db) -> dict[date, int]:
    rows = db.rows(f"SELECT day, count(*) AS n FROM {_IMPORTED} WHERE author_kind = 'customer' GROUP BY day")
    return {row["day"]: row["n"] for row in rows}


def imported_texts(db: Db, ids: Sequence[str]) -> dict[str, str]:
    rows = db.rows("SELECT id, full_text FROM deduped_tweets WHERE id IN (SELECT unnest($ids::VARCHAR[]))", ids=ids)
    return {row["id"]: row["full_text"] for row in rows}


def out_of_date(db: Db, records: Mapping[str, Record]) -> Iterator[date]:
    """The days whose row of `daily_briefs` lacks what people have decided or struck."""
    for row in db.rows("SELECT day, brief FROM daily_briefs WHERE list_contains($days, day::VARCHAR)", days=[*records]):
        record, brief = records[row["day"].isoformat()], json.loads(row["brief"])
        decision, struck = brief["decision"] and Decision(**brief["decision"]), set(brief["struck"])
        present = struck | {item["key"] for item in brief["items"]}
        if decision != record.decision or struck != record.struck & present:
            yield row["day"]
