"""How a process of FreeMind's uses the machine."""

import atexit
import gc
import os

# Each core takes memory, and beyond this many a run waits for its single-threaded parts.
CORES = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)


def tune_collector() -> None:
    """The libraries allocate millions of long-lived objects, which it would scan again and again, and at exit."""
    gc.set_threshold(700_000, 20, 100)
    atexit.register(gc.freeze)
