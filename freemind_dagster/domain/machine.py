"""How a process of FreeMind's uses the machine."""

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

Result = TypeVar("Result")

# Each core takes memory, and beyond this many a run waits for its single-threaded parts.
CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)


def tune_collector() -> None:
    """The libraries allocate millions of long-lived objects, which it would scan again and again, and at exit."""
    gc.set_threshold(700_000, 20, 100)
    atexit.register(gc.freeze)


def in_order(futures: Iterator[Any], ahead: Callable[[], int], result: Callable[[Any], Result]) -> Iterator[Result]:
    """The results of `futures`, which is read only so far ahead: the batches need not fit in memory together."""
    started: deque[Any] = deque()
    for future in futures:
        started.append(future)
        while len(started) > ahead():
            yield result(started.popleft())
    while started:
        yield result(started.popleft())
