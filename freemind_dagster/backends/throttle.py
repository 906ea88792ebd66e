"""How many requests may be in flight: halved when the server is overloaded, raised by one while it answers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from freemind_dagster.backends.faults import Fault, StoppedError

# A cache that overflows costs every request in flight, so the limit stays down for this many more answers.
_ANSWERS_AFTER_AN_OVERFLOW = 50


class Throttle:
    def __init__(self, ceiling: int, *, obeys_retry_after: bool = True) -> None:
        self._obeys_retry_after = obeys_retry_after
        self.in_flight = self._entered = 0
        self._ceiling = self._limit = ceiling
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._answers_at_limit = 0
        self._lowered_at = self._resume_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Waits for room, and learns from how the request ends."""
        with self._changed:
            started = self._enter()
            first, rank = self.in_flight == 1, self._entered
        try:
            yield
        except Fault as fault:
            fault.alone = first and rank == self._entered
            self._slow_down(fault, started)
            raise
        else:
            self._speed_up()
        finally:
            with self._changed:
                self.in_flight -= 1
                self._changed.notify_all()

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)
        self.raise_if_stopped()

    def stop(self) -> None:
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()

    def raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise StoppedError("The connection to the model server was closed.")

    def _enter(self) -> float:
        with self._changed:
            while True:
                self.raise_if_stopped()
                now = time.monotonic()
                if now < self._resume_at:
                    self._changed.wait(self._resume_at - now)
                elif self.in_flight >= self._limit:
                    self._changed.wait()
                else:
                    self.in_flight += 1
                    self._entered += 1
                    return now

    def _slow_down(self, fault: Fault, started: float) -> None:
        with self._changed:
            now = time.monotonic()
            if fault.passing and self._obeys_retry_after:
                self._resume_at = max(self._resume_at, now + fault.retry_after)
            # Requests sent before the last cut say nothing about the new limit.
            if fault.overload and started >= self._lowered_at:
                self._limit, self._lowered_at = max(self._limit // 2, 1), now
                self._answers_at_limit = -_ANSWERS_AFTER_AN_OVERFLOW if fault.crowded else 0

    def _speed_up(self) -> None:
        with self._changed:
            self._answers_at_limit += 1
            if self._limit < self._ceiling and self._answers_at_limit >= 2 * self._limit:
                self._limit, self._answers_at_limit = self._limit + 1, 0
