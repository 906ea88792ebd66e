"""Whole processes, measured from outside; and the export that every speed benchmark starts from."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks import growing
from tests.support.homes import FREEMIND
from tests.support.paths import REAL_DATA, SAMPLE

_SAMPLE_SECONDS = 0.2
_USUAL_TWEETS = 6375


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    """The most that the process and its children held together, sampled five times a second."""


def measure(*command: object, variables: dict[str, str] | None = None) -> Cost:
    outside = {name: value for name, value in os.environ.items() if not name.startswith("FREEMIND_")}
    ended, peak = threading.Event(), 0

    def sample() -> None:
        nonlocal peak
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))

    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), env=outside | (variables or {}), stdout=log, stderr=log)
        threading.Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
        if status:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 2**20)


def run(home: Path, *arguments: object) -> Cost:
    """`freemind run`"""
    return measure(*FREEMIND, "run", *arguments, "--home", home)


def in_turn(*runs: Callable[[int], Cost], repeats: int = 3) -> list[Cost]:
    """Each one's median. They alternate, so that a slow minute of the machine falls on all alike."""
    costs = [[one(repeat) for one in runs] for repeat in range(repeats)]
    return [Cost(*map(median, zip(*each, strict=True))) for each in zip(*costs, strict=True)]


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def chosen_export(given: list[str], folder: Path) -> Path:
    """The one on the command line, else the real one, else the sample made as large."""
    if given:
        return Path(given[0])
    if (real := REAL_DATA / "free_tweet_export.csv").exists():
        return real
    print(f"No export was given, so the sample is used, grown to {_USUAL_TWEETS:,} tweets.")
    return growing.grown(SAMPLE, folder / "export.csv", _USUAL_TWEETS)


def table(title: str, *columns: str) -> None:
    print(f"\n| {' | '.join((title, *columns))} |\n|{' --- |' * (1 + len(columns))}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
