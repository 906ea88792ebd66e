"""A run's days in slices of bounded size, so that a step's memory doesn't grow with the run."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import date
from math import ceil
from typing import TYPE_CHECKING, Any, TypedDict

import duckdb

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.machine import in_order
from freemind_dagster.storage.warehouse import wide_rows
from freemind_dagster.storage.warehouse.connection import CONFIG, ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import Table

if TYPE_CHECKING:
    import pyarrow as pa

# About what DuckDB can sort in memory while it compresses the slice before. It is 80,000 usual tweets.
BYTES = 120_000_000
_AHEAD = 2  # slices, each on a core of its own

# A text comes back in other tweets' context, and a row has some 800 bytes more of labels and trace.
_ROW_BYTES = """800 + 4 * strlen(full_text)
    + coalesce(strlen(media), 0) + coalesce(strlen(metadata), 0) + coalesce(strlen(extra), 0)"""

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
    sizes = db.rows(
        f"SELECT day, sum({_ROW_BYTES}) AS bytes FROM deduped_tweets WHERE {ON_DAYS} GROUP BY 1 ORDER BY 1", days=days
    )
    group: list[date] = []
    size = 0
    for day in sizes:
        if group and size + day["bytes"] > BYTES:
            yield from _parts(group, size)
            group, size = [], 0
        group.append(day["day"])
        size += day["bytes"]
    yield from _parts(group, size)


def _parts(days: Days, size: int) -> list[Slice]:
    parts = ceil(size / BYTES)
    return [Slice(days=days, part=part, parts=parts) for part in range(parts)]


def results(
    db: Db, select: str, days: Days, *, committed: bool = True, **parameters: Any
) -> Iterator[tuple[Slice, "pa.Table"]]:
    """Each slice's rows. If the query reads only what is `committed`, the next ones are fetched meanwhile."""

    def fetch(cursor: duckdb.DuckDBPyConnection, piece: Slice) -> tuple[Slice, "pa.Table"]:
        with closing(cursor):
            return piece, Db(cursor).arrow(select, **piece, **parameters)

    pieces = list(slices(db, days))
    if len(pieces) == 1 or not committed or wide_rows.are_stored(db):
        yield from ((piece, db.arrow(select, **piece, **parameters)) for piece in pieces)
        return
    with _one_thread_a_query(db), ThreadPoolExecutor(_AHEAD) as other_cores:
        started = (other_cores.submit(fetch, db.connection.cursor(), piece) for piece in pieces)
        yield from in_order(started, lambda: _AHEAD, Future.result)


@contextmanager
def _one_thread_a_query(db: Db) -> Iterator[None]:
    """A slice is too small for DuckDB to share out, and its own threads would only compete with ours."""
    with closing(db.connection.cursor()) as cursor:  # which still works if the step's transaction fails
        cursor.execute("SET threads = 1")
        try:
            yield
        finally:
            cursor.execute(f"SET threads = {CONFIG['threads']}")
