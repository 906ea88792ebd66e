"""What the requests have cost."""

import math
import threading
from array import array

from freemind_dagster.backends.chat import Completion


class Usage:
    """Safe to share between threads and servers. Only a request that was answered counts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latencies = array("f")
        self._counts = {"cache_hits": 0, "prompt_tokens": 0, "completion_tokens": 0}

    def answered(self, completion: Completion, latency: float) -> None:
        with self._lock:
            self._latencies.append(latency)
            self._counts["prompt_tokens"] += completion.prompt_tokens
            self._counts["completion_tokens"] += completion.completion_tokens

    def spared(self) -> None:
        with self._lock:
            self._counts["cache_hits"] += 1

    def summary(self) -> dict[str, float | None]:
        with self._lock:
            latencies, counts = sorted(self._latencies), dict(self._counts)
        summary: dict[str, float | None] = {"requests": len(latencies), **counts}
        for percent in (50, 95, 99):
            rank = math.ceil(len(latencies) * percent / 100)
            summary[f"latency_p{percent}_ms"] = round(1000 * latencies[rank - 1], 1) if latencies else None
        return summary
