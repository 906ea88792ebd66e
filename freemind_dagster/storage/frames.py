"""A table's rows as pandas frames, for Great Expectations."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from freemind_dagster.storage.db import IN_DAYS, Days, Db
from freemind_dagster.storage.schema import Column, Table

if TYPE_CHECKING:
    import pandas as pd

_ROWS = 500_000


def constrained(table: Table) -> list[Column]:
    return [column for column in table.columns if column.required or column.values or column.between]


def frames(db: Db, table: Table, days: Days) -> Iterator["pd.DataFrame"]:
    """The constrained columns, in pieces. Of a free text only its presence is checked, so its start is enough."""
    columns = [
        f"left({column.name}::VARCHAR, 8) AS {column.name}"
        if column.type in ("VARCHAR", "JSON") and not (column.values or column.pattern)
        else column.name
        for column in constrained(table)
    ]
    select = f"SELECT {', '.join(columns)} FROM {table.name} WHERE day {IN_DAYS} OR day IS NULL"
    for batch in db.batches(select, _ROWS, days=days):
        yield batch.to_pandas()
