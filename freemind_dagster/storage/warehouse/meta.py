"""Single values that the warehouse records about itself."""

from freemind_dagster.storage.warehouse.connection import Db


def read(db: Db, name: str) -> str | None:
    """A connection is short-lived, and reads them all once."""
    if db.meta is None:
        db.meta = {row["name"]: row["value"] for row in db.rows("SELECT name, value FROM freemind_meta")}
    return db.meta.get(name)


def erase(db: Db, pattern: str) -> None:
    db.meta = None
    db.execute("DELETE FROM freemind_meta WHERE name GLOB $pattern", pattern=pattern)


def write(db: Db, name: str, value: str | None) -> None:
    erase(db, name)
    if value is not None:
        db.execute("INSERT INTO freemind_meta VALUES ($name, $value)", name=name, value=value)
