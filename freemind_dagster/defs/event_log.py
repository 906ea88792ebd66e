"""Dagster's SQLite event log, made fast enough for thousands of partition events a run.

The stock class builds a new SQLAlchemy engine for every event, inspects the schema again, and commits twice.
"""

import json
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Self

import sqlalchemy
from dagster import DagsterEventType, EventLogEntry, serialize_value
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, SqlEventLogStorageTable
from dagster._serdes import ConfigurableClassData
from dagster_shared.record import replace

from freemind_dagster.defs.history.entries import entry

_OPEN_SHARDS = 8  # there is one shard per run, and the UI may visit them all
_BUSY_SECONDS = 60
_PER_PARTITION = (DagsterEventType.ASSET_MATERIALIZATION, DagsterEventType.ASSET_MATERIALIZATION_PLANNED)


class PooledEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._engines: OrderedDict[str, sqlalchemy.Engine] = OrderedDict()
        self._tables: set[str] = set()
        self._has_index_columns = False
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._engine(shard).begin() as connection:
            yield connection

    def _engine(self, shard: str) -> sqlalchemy.Engine:
        if shard not in self._engines:
            engine = sqlalchemy.create_engine(
                self.conn_string_for_shard(shard), connect_args={"timeout": _BUSY_SECONDS}
            )
            self._initdb(engine)
            self._engines[shard] = engine
            if len(self._engines) > _OPEN_SHARDS:
                self._engines.popitem(last=False)[1].dispose()
        self._engines.move_to_end(shard)
        return self._engines[shard]

    def _initdb(self, engine: sqlalchemy.Engine, for_index_shard: bool = False) -> None:
        sqlalchemy.event.listen(engine, "connect", _set_up)
        super()._initdb(engine, for_index_shard)

    def store_event_batch(self, events: Sequence[EventLogEntry]) -> None:
        for per_partition, group in groupby(events, lambda event: event.dagster_event_type in _PER_PARTITION):
            if per_partition:
                self._store_partition_events(list(group))
            else:
                super().store_event_batch(list(group))

    def _store_partition_events(self, events: list[EventLogEntry]) -> None:
        """What `store_event` does for each, with one transaction a shard and one update an asset."""
        events = _in_date_order(events)
        rows = [self._event_to_row(event) for event in events]
        insert = SqlEventLogStorageTable.insert()
        if events[0].run_id:
            with self.run_connection(events[0].run_id) as connection:
                connection.execute(insert, rows)
        with self.index_transaction() as connection:
            numbered = insert.returning(SqlEventLogStorageTable.c.id, sort_by_parameter_order=True)
            ids = list(connection.scalars(numbered, rows))
            self._store_asset_event_tags(connection, events, ids)
            latest = {(row["asset_key"], row["dagster_event_type"]): at for at, row in enumerate(rows)}
            for at in sorted(latest.values()):
                self._store_asset_event(connection, events[at], ids[at])

    def _event_to_row(self, event: EventLogEntry) -> dict[str, Any]:
        """A fifth smaller: without spaces, nor the tags for loggers, which are never read back."""
        if event.dagster_event and event.dagster_event.logging_tags:
            event = event._replace(dagster_event=event.dagster_event._replace(logging_tags={}))
        row = super()._event_to_row(event)
        return row | {"event": json.dumps(json.loads(row["event"]), separators=(",", ":"))}

    def _store_asset_check_evaluation_planned(self, event: EventLogEntry, event_id: int | None) -> None:
        """The stock class repeats the whole list of days in each day's row, all in one statement."""
        planned = event.get_dagster_event().asset_check_planned_data
        keys = sorted(planned.partitions_subset.get_partition_keys()) if planned.partitions_subset else [None]
        row = {
            "asset_key": planned.asset_key.to_string(),
            "check_name": planned.check_name,
            "run_id": event.run_id,
            "execution_status": "PLANNED",
            "evaluation_event": serialize_value(
                entry(
                    DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED,
                    replace(planned, partitions_subset=None),
                    event.run_id,
                )
            ),
            "evaluation_event_timestamp": self._event_insert_timestamp(event),  # type: ignore[no-untyped-call]
            "evaluation_event_storage_id": event_id,
        }
        with self.index_connection() as connection:
            connection.execute(AssetCheckExecutionsTable.insert(), [row | {"partition": key} for key in keys])

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def _has_asset_key_index_cols_on_connection(self, conn: sqlalchemy.Connection) -> bool:
        self._has_index_columns = self._has_index_columns or super()._has_asset_key_index_cols_on_connection(conn)
        return self._has_index_columns

    def wipe(self) -> None:
        self._close_engines()
        super().wipe()
        self._close_engines()

    def dispose(self) -> None:
        self._close_engines()
        super().dispose()

    def _close_engines(self) -> None:
        with self._db_lock:
            while self._engines:
                self._engines.popitem()[1].dispose()


def _set_up(db: Any, _: object) -> None:
    # For a new file. An event is a little over 2 kB, and would leave half of each usual page empty.
    db.execute("PRAGMA page_size = 1024")
    # In WAL mode this can lose the last events to a power cut, but never damages the file.
    db.execute("PRAGMA synchronous = NORMAL")


def _in_date_order(events: list[EventLogEntry]) -> list[EventLogEntry]:
    """Dagster hands a range's days over in a set's order, and shows the last one stored as the latest."""
    times = sorted(event.timestamp for event in events)
    ordered = sorted(events, key=lambda event: event.get_dagster_event().partition or "")
    return [event._replace(timestamp=at) for event, at in zip(ordered, times, strict=True)]
