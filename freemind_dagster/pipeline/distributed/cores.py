"""Batches spread over this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.machine import CORES, in_order, tune_collector

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_WATCH_SECONDS = 1
_AHEAD = 10  # batches for each process, which so has work while its parent stores the earlier ones
# In a process of the pool. It is sent once, since it may hold a model.
_work: Callable[[Any], Any]


def spread(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Generator[Result, None, None]:
    """`map`, in a process for each core. They end with it, or with this process if it is killed."""
    # Unlike the standard library's pool, it doesn't run the caller's main script again in each process.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    try:
        with ProcessPoolExecutor(CORES, initializer=_start, initargs=(os.getpid(), work), env=one_thread) as pool:
            futures = (pool.submit(_do, batch) for batch in batches)
            yield from in_order(futures, lambda: _AHEAD * CORES, lambda future: future.result())
    except BrokenProcessPool as error:
        raise FreeMindError(
            "One of the run's processes was killed, most likely for lack of memory. Free some, and run again."
        ) from error


def _do(batch: object) -> object:
    return _work(batch)


def _start(parent: int, work: Callable[[Any], Any]) -> None:
    """A process leaves Ctrl-C to its parent, and ends when the parent is killed."""
    global _work
    _work = work

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    tune_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
