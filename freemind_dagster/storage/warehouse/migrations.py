"""The warehouse's format versions.

A new warehouse is made from the declarations in `tables`. An older one goes through the numbered migrations, which a
test holds to the same result. A released migration is never edited: add the next.
"""

from collections.abc import Callable

from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import TABLES

# The key is the version that the function brings a warehouse to, from the one before.
MIGRATIONS: dict[int, Callable[[Db], None]] = {}


def current_version() -> int:
    return max(MIGRATIONS, default=1)


def version_of(db: Db) -> int:
    """0 for a file with no tables yet."""
    if not db.value("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'freemind_meta'"):
        return 0
    return int(meta.read(db, "schema_version") or 0)


def migrate(db: Db) -> None:
    """To be called in a transaction, so that a migration that fails leaves the old version whole."""
    found = version_of(db)
    if found == 0:
        for table in TABLES.values():
            db.execute(table.ddl)
    else:
        for version in range(found + 1, current_version() + 1):
            MIGRATIONS[version](db)
    meta.write(db, "schema_version", str(current_version()))
