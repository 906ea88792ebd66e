"""Filling `incidents`."""

from collections.abc import Sequence

from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import INCIDENTS


def replace(db: Db, rows: Sequence[Row]) -> None:
    db.execute("DELETE FROM incidents")
    db.insert(INCIDENTS, rows)
