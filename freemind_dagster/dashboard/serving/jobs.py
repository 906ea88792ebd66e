"""Commands that outlive the tab that started them, and the server too."""

import fcntl
import subprocess
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import BinaryIO

from freemind_dagster.storage.home import Home

_ENDED = "exit status: "
# The shell ends at once, so the command is nobody's child, and stopping the dashboard doesn't reach it.
_DETACH = f'("$@"; echo "{_ENDED}$?") &'
_LOG_BYTES = 64_000
_probing = threading.Lock()


@dataclass(frozen=True)
class Status:
    running: bool
    lines: list[str]
    exit_code: int | None
    """None while it runs, or if it was killed."""

    @property
    def error(self) -> str | None:
        """What the command said as it failed."""
        starts = [place for place, line in enumerate(self.lines) if line.startswith("Error:")]
        return " ".join(self.lines[starts[-1] if starts else -2 :]) if self.exit_code else None


@dataclass(frozen=True)
class Job:
    """The command inherits a lock on its log, which is therefore held for exactly as long as it runs."""

    log: Path
    arguments: tuple[str, ...]

    def start(self, variables: Mapping[str, str]) -> bool:
        """False if it is already running."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with _probing, self.log.open("ab") as log:
            if not _lock(log):
                return False
            log.truncate(0)
            subprocess.run(
                ["/bin/sh", "-c", _DETACH, "sh", sys.executable, "-u", "-m", "freemind_dagster", *self.arguments],
                env={**environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                check=True,
            )
        return True

    def status(self) -> Status | None:
        """None if it has never been started."""
        if not self.log.exists():
            return None
        with _probing, self.log.open("rb") as log:
            running = not _lock(log)
            log.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
            lines = log.read().decode(errors="replace").splitlines()
        if lines and lines[-1].startswith(_ENDED):
            return Status(False, lines[:-1], int(lines[-1].removeprefix(_ENDED)))
        return Status(running, lines, None)


def _lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def run(home: Home) -> Job:
    return Job(home.state / "dashboard-run.log", ("run", "--home", str(home.root)))


def publication(home: Home, *, parting: bool = False) -> Job:
    """The `parting` one is started as the dashboard stops, and waits its turn if the other is still running."""
    log = "dashboard-publish-parting.log" if parting else "dashboard-publish.log"
    return Job(home.state / log, ("review", "publish", "--home", str(home.root)))
