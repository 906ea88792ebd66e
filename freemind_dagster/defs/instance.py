"""The Dagster instance of a home, which `freemind run` and `freemind ui` share."""

import json
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock
from sqlalchemy.exc import DBAPIError, OperationalError

from freemind_dagster.defs.event_log import PooledEventLog
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage.files import disk_error
from freemind_dagster.storage.home import Home

PROCESS_TAG = "freemind/process"
_ACTIVE = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]

_CONFIG = "dagster.yaml"
_GENERATED = "# Written by FreeMind at each start. Remove this line to keep your own changes.\n"
_SECONDS_TO_START = 600
_CONNECTION_SECONDS = 60


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """A failure of Dagster's storage, then or later, becomes a plain error."""
    instance = None
    try:
        with _open(home) as instance:
            yield instance
    except FreeMindError:
        raise
    except Exception as error:
        database = next((one for one in (error, error.__cause__) if isinstance(one, DBAPIError)), None)
        if _is_users(home) and (database or instance is None):
            raise FreeMindError(
                f"Dagster can't use the settings in {home.dagster / _CONFIG}: {_reason(database or error)}. "
                "Check them and their database, or delete the file to go back to FreeMind's."
            ) from error
        if isinstance(error, OperationalError):
            raise disk_error(home.dagster, str(error.orig)) from error
        raise


def _open(home: Home) -> dg.DagsterInstance:
    # Dagster hands events over in batches only when this is set. The UI's processes inherit it.
    os.environ.setdefault("DAGSTER_EVENT_BATCH_SIZE", "20000")
    home.dagster.mkdir(parents=True, exist_ok=True)
    # Two processes that create Dagster's databases at once trip over each other.
    with FileLock(home.state / "dagster.lock"):
        if not _is_users(home):
            _write_config(home.dagster)
        instance = dg.DagsterInstance.from_config(str(home.dagster))
    # Without this, Dagster connects to PostgreSQL again for every statement. On SQLite it does nothing.
    instance.optimize_for_webserver(statement_timeout=0, pool_recycle=_CONNECTION_SECONDS, max_overflow=10)
    return instance


def _reason(error: Exception) -> str:
    if isinstance(error, dg.DagsterInvalidConfigError):  # its own message starts with the whole schema
        text = " ".join(re.split("Expected: |Stack Trace:", one.message)[0] for one in error.errors)
    else:
        text = str(error.orig if isinstance(error, DBAPIError) else error)
    return " ".join(text.split())[:500].rstrip(".")


def _is_users(home: Home) -> bool:
    file = home.dagster / _CONFIG
    return file.exists() and not file.read_bytes().startswith(_GENERATED.encode())


def _write_config(folder: Path) -> None:
    file = folder / _CONFIG
    config = f"""\
telemetry:
  enabled: false
nux:
  enabled: false
# Below this, a run prints a line for each asset and day. The UI shows those events all the same.
python_logs:
  python_log_level: INFO
event_log_storage:
  module: {PooledEventLog.__module__}
  class: {PooledEventLog.__name__}
  config:
    base_dir: {json.dumps(str(folder / "history" / "runs"), ensure_ascii=False)}
# The sensor ticks 5,760 times a day.
retention:
  sensor:
    purge_after_days: {{skipped: 1, success: 30, failure: 30}}
# Capturing the console takes two more processes a run, and progress is in the event log already.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
    draft = file.with_suffix(".new")
    draft.write_text(_GENERATED + config)
    draft.replace(file)


def this_process() -> str:
    """With its start time, since a pid is used again."""
    return f"{socket.gethostname()}:{os.getpid()}:{_started(psutil.Process())}"


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """Dagster leaves a killed run STARTED for ever, where it takes up a place in the queue."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[*_ACTIVE, dg.DagsterRunStatus.NOT_STARTED])):
        process = record.dagster_run.tags.get(PROCESS_TAG)
        if _is_gone(process) if process else time.time() - record.update_timestamp.timestamp() > _SECONDS_TO_START:
            instance.report_run_failed(record.dagster_run, "The run's process is gone.")


def _is_gone(process: str) -> bool:
    host, pid, started = process.rsplit(":", 2)
    if host != socket.gethostname():
        return False
    try:
        found = psutil.Process(int(pid))
        return found.status() == psutil.STATUS_ZOMBIE or abs(_started(found) - int(started)) > 2
    except psutil.NoSuchProcess:
        return True


def _started(process: psutil.Process) -> int:
    """Counted from boot, which a change of the clock leaves alone."""
    return round(process.create_time() - psutil.boot_time())
