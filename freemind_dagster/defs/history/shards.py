"""On SQLite, each run's events are a file beside the index. Dagster deletes neither those files nor freed pages."""

from pathlib import Path

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

_INDEX = "index"


def is_apart(instance: dg.DagsterInstance) -> bool:
    """Whether a run's log is a copy of its own, or the very rows of the index."""
    return _file(instance, _INDEX) is not None


def delete(instance: dg.DagsterInstance, run_id: str) -> None:
    if file := _file(instance, run_id):
        for suffix in ("", "-wal", "-shm"):
            file.with_name(file.name + suffix).unlink(missing_ok=True)


def shrink_index(instance: dg.DagsterInstance) -> None:
    rewrite(instance, _INDEX)


def rewrite(instance: dg.DagsterInstance, shard: str) -> None:
    """So that no deleted byte is left in a free page or in the log. Other processes may have the file open."""
    if (file := _file(instance, shard)) and file.exists():
        url = sqlalchemy.URL.create("sqlite", database=str(file))
        options = {"isolation_level": "AUTOCOMMIT", "poolclass": sqlalchemy.NullPool, "connect_args": {"timeout": 60}}
        with sqlalchemy.create_engine(url, **options).connect() as db:
            db.exec_driver_sql("VACUUM")
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _file(instance: dg.DagsterInstance, shard: str) -> Path | None:
    storage = instance.event_log_storage
    return Path(storage.path_for_shard(shard)) if isinstance(storage, SqliteEventLogStorage) else None
