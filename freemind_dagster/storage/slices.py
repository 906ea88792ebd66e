"""A run's days in slices of bounded size, so that a step's memory doesn't grow with the run."""

from collections.abc import Iterator
from datetime import date
from math import ceil
from typing import Any, TypedDict

from freemind_dagster.storage.db import ON_DAYS, Days, Db
from freemind_dagster.storage.schema import Table

TWEETS = 100_000

# For a table with `id` and `day`, in a query that is given a slice as its parameters.
IN_SLICE = f"{ON_DAYS} AND ($parts = 1 OR hash(id) % $parts::UBIGINT = $part)"


class Slice(TypedDict):
    """Several whole days, or one of the parts of a day that is too large."""

    days: Days
    part: int
    parts: int


def sliced(table: Table) -> str:
    """Narrowing each side of a join keeps its cost to that of the slice, however large the table."""
    return f"(FROM {table.name} WHERE {IN_SLICE})"


def slices(db: Db, days: Days) -> Iterator[Slice]:
    """In date order, which keeps a day's rows together on disk, and lets a later query skip the other days."""
    sizes = db.rows(f"SELECT day, count(*) AS n FROM deduped_tweets WHERE {ON_DAYS} GROUP BY 1 ORDER BY 1", days=days)
    group: list[date] = []
    tweets = 0
    for size in sizes:
        if group and tweets + size["n"] > TWEETS:
            yield from _parts(group, tweets)
            group, tweets = [], 0
        group.append(size["day"])
        tweets += size["n"]
    yield from _parts(group, tweets)


def _parts(days: Days, tweets: int) -> list[Slice]:
    parts = ceil(tweets / TWEETS)
    return [Slice(days=days, part=part, parts=parts) for part in range(parts)]


def replace(db: Db, table: Table, select: str, days: Days, **parameters: Any) -> None:
    """Fill these days of a table again, with a query that gives one slice."""
    db.clear_days(table, days)
    for piece in slices(db, days):
        db.execute(f"INSERT INTO {table.name} BY NAME {select}", **piece, **parameters)
