"""Room for very wide rows.

DuckDB works on 2,048 rows at a time, and can't spill those to disk. When `metadata` holds hundreds of kB a row, they
outgrow the usual limit, so the warehouse remembers how wide its rows get.
"""

from contextlib import suppress

import duckdb

from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import MEMORY_MB, Db

VECTOR_ROWS = 2048

_USUAL_MB = 32
_COPIES = 8  # of a vector, between a scan, a sort and an insert


def note_width(db: Db, vector_bytes: int) -> None:
    megabytes = vector_bytes // 10**6
    if megabytes > int(meta.read(db, "vector_mb") or _USUAL_MB):
        meta.write(db, "vector_mb", str(megabytes))
        make_room(db)


def make_room(db: Db) -> None:
    with suppress(duckdb.CatalogException):  # a new file has no tables yet
        if megabytes := meta.read(db, "vector_mb"):
            db.execute(f"SET threads = 1; SET memory_limit = '{MEMORY_MB + _COPIES * int(megabytes)}MB'")
