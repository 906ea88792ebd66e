"""Progress as plain lines, which suit a terminal, a log file and Dagster's UI alike."""

import time
from collections.abc import Callable, Sequence

Say = Callable[[str], None]

_SECONDS_BETWEEN_LINES = 5
_NAMES_SHOWN = 10


class Progress:
    def __init__(self, say: Say, what: str, total: int | None = None) -> None:
        self._say, self._what, self._total = say, what, total
        self._done = 0
        self._started = self._said = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self._done += count
        now = time.monotonic()
        if not self._done or now - self._said < _SECONDS_BETWEEN_LINES:
            return
        self._said = now
        rate = self._done / (now - self._started)
        pace = f"{rate:,.1f} a second" if rate >= 1 else f"{1 / rate:,.1f} s each"
        if self._total is None:
            self._say(f"  {self._what}: {self._done:,}, {pace}")
        else:
            left = duration((self._total - self._done) / rate)
            self._say(f"  {self._what}: {self._done:,} of {self._total:,}, {pace}, {left} left")


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    others = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {others:,} more" if others > 0 else "")
