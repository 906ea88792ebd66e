"""What the requests have cost."""

import math
import threading
from array import array
from collections.abc import Iterable

from freemind_dagster.backends.chat import Completion

Spent = tuple[Iterable[float], dict[str, int]]
"""Latencies and counts, on their way from one process to another."""

# The first requests also wait for the model to load, which must be forgotten.
_FADING = 0.9


class Usage:
    """Safe to share between threads and servers. Only a request that was answered counts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latencies = array("f")
        self._counts = {"cache_hits": 0, "prompt_tokens": 0, "completion_tokens": 0}
        self._working = self._queued = 0.0

    @property
    def queueing(self) -> bool:
        """Whether requests wait for a slot, which means that the server has fewer than there are in flight."""
        return self._queued > self._working / 2

    def answered(self, completion: Completion, latency: float) -> None:
        with self._lock:
            self._latencies.append(latency)
            self._counts["prompt_tokens"] += completion.prompt_tokens
            self._counts["completion_tokens"] += completion.completion_tokens
            if completion.working_seconds:
                self._working = _FADING * self._working + completion.working_seconds
                self._queued = _FADING * self._queued + latency - completion.working_seconds

    def spared(self) -> None:
        with self._lock:
            self._counts["cache_hits"] += 1

    def take(self) -> Spent:
        """What was spent since the last call."""
        with self._lock:
            spent = self._latencies, self._counts
            self._latencies, self._counts = array("f"), dict.fromkeys(self._counts, 0)
        return spent

    def add(self, spent: Spent) -> None:
        latencies, counts = spent
        with self._lock:
            self._latencies.extend(latencies)
            for name, count in counts.items():
                self._counts[name] += count

    def summary(self) -> dict[str, float | None]:
        with self._lock:
            latencies, counts = sorted(self._latencies), dict(self._counts)
        summary: dict[str, float | None] = {"requests": len(latencies), **counts}
        for percent in (50, 95, 99):
            rank = math.ceil(len(latencies) * percent / 100)
            summary[f"latency_p{percent}_ms"] = round(1000 * latencies[rank - 1], 1) if latencies else None
        return summary
