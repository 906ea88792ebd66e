"""A thin layer over one DuckDB connection, for the modules that hold SQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import duckdb

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.machine import CORES
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.schema import Table

if TYPE_CHECKING:
    import pyarrow as pa


# To follow a `day` column, in a query that is given `days=`.
IN_DAYS = "IN (SELECT unnest($days::DATE[]))"
# The same as a whole condition, with bounds that let a scan skip the blocks of other days without opening them.
ON_DAYS = f"day BETWEEN list_min($days::DATE[]) AND list_max($days::DATE[]) AND day {IN_DAYS}"

# FreeMind never downloads an extension. Large joins spill to disk instead of taking the machine's memory.
MEMORY_MB = 1000
CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "memory_limit": f"{MEMORY_MB}MB",
    "threads": CORES,
    # dagster-duckdb would add its own, and in one process all connections to a file must have the same settings.
    "custom_user_agent": "freemind",
}


class Db:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self.meta: dict[str, str] | None = None
        connection.execute("SET TimeZone = 'Europe/Paris'; SET enable_progress_bar = false")

    def execute(self, sql: str, **parameters: Any) -> None:
        self.connection.execute(sql, parameters)

    def value(self, sql: str, **parameters: Any) -> Any:
        return next(iter(self.column(sql, **parameters)), None)

    def column(self, sql: str, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, parameters).fetchall()]

    def rows(self, sql: str, **parameters: Any) -> list[Row]:
        result = self.connection.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def tuples(self, sql: str, **parameters: Any) -> Iterator[tuple[Any, ...]]:
        """The quickest way to many rows. They must be read before the next query."""
        result = self.connection.execute(sql, parameters)
        while rows := result.fetchmany(20_000):
            yield from rows

    def arrow(self, sql: str, **parameters: Any) -> "pa.Table":
        return self.connection.sql(sql, params=parameters).to_arrow_table()

    def batches(self, sql: str, size: int, **parameters: Any) -> Iterator["pa.RecordBatch"]:
        """Stream a result through a cursor of its own, which sees only what is committed."""
        with closing(self.connection.cursor()) as cursor:
            yield from cursor.sql(sql, params=parameters).to_arrow_reader(size)

    @contextmanager
    def given(self, name: str, rows: "pa.Table") -> Iterator[None]:
        """Let queries read these rows under this name."""
        self.connection.register(name, rows)
        yield
        self.connection.unregister(name)

    def insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Append rows in one statement. They all have the same keys."""
        import pyarrow as pa

        if rows:
            self.append(table, pa.Table.from_pylist(rows))

    def append(self, table: Table, rows: "pa.Table") -> None:
        with self.given("new_rows", rows):
            self.execute(f"INSERT INTO {table.name} BY NAME SELECT * FROM new_rows")

    def delete_ids(self, table: Table, ids: Sequence[str]) -> None:
        import pyarrow as pa

        with self.given("old_ids", pa.table({"id": pa.array(ids, pa.string())})):
            self.execute(f"DELETE FROM {table.name} WHERE id IN (FROM old_ids)")

    def clear_days(self, table: Table, days: Days) -> None:
        self.execute(f"DELETE FROM {table.name} WHERE day {IN_DAYS}", days=days)

    def replace_days(self, table: Table, select: str, *, days: Days, **parameters: Any) -> None:
        self.clear_days(table, days)
        self.execute(f"INSERT INTO {table.name} BY NAME {select}", days=days, **parameters)
