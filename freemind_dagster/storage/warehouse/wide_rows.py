"""Room for very wide rows.

DuckDB works on a vector of 2,048 rows at a time, and can't spill that to disk. When `metadata` holds hundreds of kB a
row, a vector outgrows the usual limit, so the warehouse remembers how wide its rows get.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import MEMORY_MB, Db

VECTOR_ROWS = 2048

_USUAL_MB = 32
_COPIES = 8  # of a vector, between a scan, a sort and an insert
_SLICE_MB = 250  # with the joins on it
_PADDING_MB = 350  # until it is saved, a value may leave half of its 256 KiB block empty


def note_width(db: Db, vector_bytes: int) -> None:
    megabytes = vector_bytes // 10**6
    if megabytes > (_vector_mb(db) or _USUAL_MB):
        meta.write(db, "vector_mb", str(megabytes))
        make_room_for_steps(db)


def are_stored(db: Db) -> bool:
    return bool(_vector_mb(db))


def make_room(db: Db) -> None:
    """For any query, even one that sorts or updates whole rows."""
    if vector := _vector_mb(db):
        _limit(db, MEMORY_MB + _COPIES * vector)


def make_room_for_steps(db: Db) -> None:
    """DuckDB fills whatever it is given. A step sorts only a slice, and its joins hold two vectors."""
    if vector := _vector_mb(db):
        _limit(db, max(MEMORY_MB, 2 * vector + _SLICE_MB))


@contextmanager
def saving(db: Db) -> Iterator[None]:
    """Around a commit, which holds one vector, and makes two copies of it that the limit doesn't count."""
    if vector := _vector_mb(db):
        _limit(db, max(MEMORY_MB - 2 * vector, vector + _PADDING_MB))
    yield
    if vector:
        db.execute("CHECKPOINT")  # or the next step would read padded blocks


def _vector_mb(db: Db) -> int:
    with suppress(duckdb.CatalogException):  # a new file has no tables yet
        return int(meta.read(db, "vector_mb") or 0)
    return 0


def _limit(db: Db, megabytes: int) -> None:
    db.execute(f"SET threads = 1; SET memory_limit = '{megabytes}MB'")
