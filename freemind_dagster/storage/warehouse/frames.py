"""A table's rows as pandas frames, for Great Expectations."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import Column, Table

if TYPE_CHECKING:
    import pandas as pd

_ROWS = 250_000


def constrained(table: Table) -> list[Column]:
    return [column for column in table.columns if column.required or column.values or column.between]


def frames(db: Db, table: Table, days: Days) -> Iterator["pd.DataFrame"]:
    """The constrained columns, in pieces. Of a free text, only its presence is checked."""
    columns = [
        f"if({column.name} IS NULL, NULL, 1) AS {column.name}"
        if column.type in ("VARCHAR", "JSON") and not (column.values or column.pattern)
        else column.name
        for column in constrained(table)
    ]
    select = f"SELECT {', '.join(columns)} FROM {table.name} WHERE ({ON_DAYS}) OR day IS NULL"
    # Great Expectations hashes each frame, twice, and a category is hashed once however many rows hold it.
    categories = [column.name for column in constrained(table) if column.values and column.type == "VARCHAR"]
    for batch in db.batches(select, _ROWS, days=days):
        yield batch.to_pandas(date_as_object=False, categories=categories)
