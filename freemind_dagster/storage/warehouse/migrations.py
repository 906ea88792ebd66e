"""The warehouse's format versions.

A new warehouse is made from the declarations in `tables`. An older one goes through the numbered migrations, which a
test holds to the same result. A released migration is never edited: add the next.
"""

from collections.abc import Callable

from freemind_dagster.storage.warehouse import changes, meta
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.schema import Column, Table
from freemind_dagster.storage.warehouse.tables import TABLES


def _add_what_is_declared(db: Db) -> None:
    """For a version that only adds tables and columns. The next run fills them, and keeps every label."""
    for table in TABLES.values():
        lacking = _lacking(db, table)
        if len(lacking) == len(table.columns):
            db.execute(table.ddl)
        else:
            for column in lacking:
                db.execute(f"ALTER TABLE {table.name} ADD COLUMN {column.name} {column.type}")
    changes.mark_changed(db, changes.known_days(db))


# The key is the version that the function brings a warehouse to, from the one before.
MIGRATIONS: dict[int, Callable[[Db], None]] = {2: _add_what_is_declared}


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


def read_as_current(db: Db) -> None:
    """Let this connection read a file that no run has upgraded yet: what it lacks is empty."""
    if version_of(db) < current_version():
        for table in TABLES.values():
            if table.published and _lacking(db, table):
                db.execute(f"CREATE TEMP VIEW {table.name} AS {as_declared(db, table)}")


def as_declared(db: Db, table: Table) -> str:
    """A query for the stored table, with NULL in the columns that it lacks."""
    lacking = _lacking(db, table)
    nulls = [f"NULL::{column.type} AS {column.name}" for column in lacking]
    if len(lacking) == len(table.columns):
        return f"SELECT {', '.join(nulls)} LIMIT 0"
    return f'SELECT {", ".join(["*", *nulls])} FROM "{db.value("SELECT current_database()")}".main.{table.name}'


def _lacking(db: Db, table: Table) -> list[Column]:
    stored = db.column(
        "SELECT column_name FROM duckdb_columns() WHERE database_name = current_database() AND table_name = $name",
        name=table.name,
    )
    return [column for column in table.columns if column.name not in stored]
