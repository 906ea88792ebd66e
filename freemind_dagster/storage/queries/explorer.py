"""What the explorer shows: the filtered tweets' figures, a page of them, and one tweet's thread and answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import LABELS, VALUES, Label, Value
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES

PAGE_SIZE = 25
ORDERS = {
    "recent": "created_at DESC",
    "oldest": "created_at",
    "gravity": "score_gravite DESC NULLS LAST, created_at DESC",
    "doubt": "confidence NULLS LAST, created_at DESC",
}
_NARROW = "id, day, created_at, author_kind, utile, type_probleme, score_gravite, checker_status, confidence"
_THREAD_SIZE = 20


class Slice(NamedTuple):
    """The useful customer tweets of one day and one type of problem."""

    day: date
    type_probleme: str | None
    tweets: int
    scored: int
    gravity_sum: int


@dataclass(frozen=True)
class Listing:
    """`total` and `rows` cover every filtered tweet; the other figures, those by customers."""

    total: int
    customers: int
    warnings: int
    fails: int
    slices: list[Slice]
    page: int
    rows: list[Row]

    @property
    def useful(self) -> int:
        return sum(part.tweets for part in self.slices)

    @property
    def mean_gravity(self) -> float | None:
        scored = sum(part.scored for part in self.slices)
        return sum(part.gravity_sum for part in self.slices) / scored if scored else None

    @property
    def pages(self) -> int:
        return _pages(self.total)


@dataclass(frozen=True)
class AgentAnswer:
    value: Value | None
    confidence: float | None
    probabilities: dict[Value, float]
    error: str | None
    raw: str | None


def listing(db: Db, filters: Filters, order: str = "recent", page: int = 1) -> Listing:
    condition, values = filters.where()
    matched = f"(SELECT {_NARROW} FROM tweets_enriched WHERE {condition})"
    if filters.search or filters.author:  # the costly filters run once
        db.execute(f"CREATE OR REPLACE TEMP TABLE matched AS {matched}", **values)
        matched, values = "matched", {}
    groups = db.rows(
        f"""SELECT author_kind = 'customer' AS customer, checker_status AS status, coalesce(utile, false) AS useful,
                   if(utile, day, NULL) AS day, type_probleme, count(*) AS tweets, count(score_gravite) AS scored,
                   coalesce(sum(score_gravite), 0) AS gravity_sum
            FROM {matched} GROUP BY ALL""",
        **values,
    )
    total = sum(group["tweets"] for group in groups)
    page = min(max(page, 1), _pages(total))
    keys = db.rows(
        f"""SELECT id, day FROM {matched} ORDER BY {ORDERS[order]}, id
            LIMIT {PAGE_SIZE} OFFSET {(page - 1) * PAGE_SIZE}""",
        **values,
    )
    ours = [group for group in groups if group["customer"]]
    return Listing(
        total=total,
        customers=sum(group["tweets"] for group in ours),
        warnings=sum(group["tweets"] for group in ours if group["status"] == "warn"),
        fails=sum(group["tweets"] for group in ours if group["status"] == "fail"),
        slices=[Slice(*(group[name] for name in Slice._fields)) for group in ours if group["useful"]],
        page=page,
        rows=with_texts(db, keys),
    )


def counts_by(db: Db, filters: Filters, label: Declaration) -> list[tuple[date, str | None, int]]:
    """The useful customer tweets of each day and each value."""
    condition, values = filters.where()
    rows = db.rows(
        f"""SELECT day, {label.name} AS value, count(*) AS tweets FROM tweets_enriched
            WHERE {condition} AND utile AND author_kind = 'customer' GROUP BY 1, 2""",
        **values,
    )
    return [(row["day"], row["value"], row["tweets"]) for row in rows]


def _pages(total: int) -> int:
    return max(1, -(-total // PAGE_SIZE))


def with_texts(db: Db, keys: Sequence[Row]) -> list[Row]:
    """Complete rows that have `id` and `day`. Sorting narrow rows first spares reading every text."""
    labels = (*LABELS, *(label.name for label in declared.of(db)))
    found = db.rows(
        f"""SELECT id, created_at, screen_name, full_text, extra, {", ".join(labels)},
                   checker_status, confidence, label_source
            FROM tweets_enriched WHERE day {IN_DAYS} AND list_contains($ids::VARCHAR[], id)""",
        days=[key["day"] for key in keys],
        ids=[key["id"] for key in keys],
    )
    by_id = {row["id"]: row for row in found}
    return [key | by_id[key["id"]] for key in keys]


def span(db: Db) -> tuple[date, date]:
    """The first and the last day with tweets."""
    days = db.rows("SELECT min(day) AS first, max(day) AS last FROM daily_stats")[0]
    return days["first"], days["last"]


def labels_of(db: Db, ids: Sequence[str]) -> dict[str, Row]:
    """The day and the five labels of those that exist."""
    select = f"SELECT id, day, {', '.join(LABELS)} FROM tweets_enriched WHERE id IN (SELECT unnest($ids::VARCHAR[]))"
    return {row["id"]: row for row in db.rows(select, ids=list(ids))}


def thread(db: Db, row: Row) -> tuple[list[Row], list[Row]]:
    """What the tweet answers, from the top down, and what follows it, by time."""
    select = "SELECT id, created_at, screen_name, name, full_text, extra, in_reply_to FROM deduped_tweets"
    seen = [row["id"]]  # an export's links may form a loop

    def follow(condition: str, start: list[str], link: str) -> list[Row]:
        found: list[Row] = []
        while start and len(found) < _THREAD_SIZE:
            level = db.rows(
                f"""{select} WHERE {condition} IN (SELECT unnest($ids::VARCHAR[]))
                    ORDER BY created_at, id LIMIT {_THREAD_SIZE - len(found)}""",
                ids=start,
            )
            level = [other for other in level if other["id"] not in seen]
            seen.extend(other["id"] for other in level)
            found += level
            start = [other[link] for other in level if other[link]]
        return found

    before = follow("id", [row["in_reply_to"]] if row["in_reply_to"] else [], "in_reply_to")
    after = follow("in_reply_to", [row["id"]], "id")
    return before[::-1], sorted(after, key=lambda other: (other["created_at"], other["id"]))


def answers(db: Db, tweet_id: str) -> dict[Label, AgentAnswer]:
    """What each agent said, before the checker."""
    found = {}
    for label, table in LABEL_TABLES.items():
        by_key = {str(value).lower(): value for value in VALUES[label]}
        for row in db.rows(f"FROM {table.name} WHERE id = $id", id=tweet_id):
            likely = {by_key[key]: share for key, share in json.loads(row["probabilities"] or "{}").items()}
            found[label] = AgentAnswer(row[label], row["confidence"], likely, row["error"], row["raw_answer"])
    return found
