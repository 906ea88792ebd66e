"""Single values that the warehouse records about itself."""

from freemind_dagster.storage.warehouse.connection import Db


def read(db: Db, name: str) -> str | None:
    value: str | None = db.value("SELECT value FROM freemind_meta WHERE name = $name", name=name)
    return value


def write(db: Db, name: str, value: str | None) -> None:
    db.execute("DELETE FROM freemind_meta WHERE name = $name", name=name)
    if value is not None:
        db.execute("INSERT INTO freemind_meta VALUES ($name, $value)", name=name, value=value)
