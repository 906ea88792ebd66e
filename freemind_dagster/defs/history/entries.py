"""Events that are written outside a step, and the tables that hold them."""

import time
from contextlib import AbstractContextManager
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Executions

NO_RUN = ""
LATEST_RESULTS = sqlalchemy.select(sqlalchemy.func.max(Executions.c.id)).group_by(
    Executions.c.asset_key, Executions.c.check_name, Executions.c.partition
)
"""The ids of the rows that give each check its status, for each day."""


def entry(kind: dg.DagsterEventType, data: Any, run_id: str = NO_RUN) -> dg.EventLogEntry:
    event = dg.DagsterEvent(kind.value, job_name="", event_specific_data=data)
    return dg.EventLogEntry(None, "DEBUG", "", run_id, time.time(), dagster_event=event)  # type: ignore[no-untyped-call]


def storage(instance: dg.DagsterInstance) -> SqlEventLogStorage:
    """SQLite or PostgreSQL. Dagster's own methods write one row at a time, and delete whole runs only."""
    assert isinstance(instance.event_log_storage, SqlEventLogStorage)
    return instance.event_log_storage


def index(instance: dg.DagsterInstance) -> AbstractContextManager[sqlalchemy.Connection]:
    """The tables that give each partition and check its status."""
    return storage(instance).index_transaction()
