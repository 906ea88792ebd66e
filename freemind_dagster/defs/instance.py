"""The Dagster instance of a home, which `freemind run` and `freemind ui` share."""

import json
import os
import socket
import time
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock

from freemind_dagster.defs.event_log import PooledEventLog
from freemind_dagster.storage.home import Home

PROCESS_TAG = "freemind/process"
_ACTIVE = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]

_GENERATED = "# Written by FreeMind at each start. Remove this line to keep your own changes.\n"
_SECONDS_TO_START = 600


def open_instance(home: Home) -> dg.DagsterInstance:
    # Dagster hands events over in batches only when this is set. The UI's processes inherit it.
    os.environ.setdefault("DAGSTER_EVENT_BATCH_SIZE", "1000")
    home.dagster.mkdir(parents=True, exist_ok=True)
    # Two processes that create Dagster's databases at once trip over each other.
    with FileLock(home.state / "dagster.lock"):
        _write_config(home.dagster)
        return dg.DagsterInstance.from_config(str(home.dagster))


def _write_config(folder: Path) -> None:
    file = folder / "dagster.yaml"
    if file.exists() and not file.read_text().startswith(_GENERATED):
        return
    config = f"""\
telemetry:
  enabled: false
nux:
  enabled: false
event_log_storage:
  module: {PooledEventLog.__module__}
  class: {PooledEventLog.__name__}
  config:
    base_dir: {json.dumps(str(folder / "history" / "runs"), ensure_ascii=False)}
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
