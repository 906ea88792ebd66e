"""A text file's lines, as the CSV parser takes them."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from freemind_dagster.ingest import limits


class Overlong(Exception):
    """The record goes on beyond the limit of a row."""


class Lines:
    """Feeds the CSV parser, and keeps the lines of its current record so that they can be read again."""

    def __init__(self, source: Iterator[str], skip: int, longest: int = limits.ROW_SIZE) -> None:
        self._source = islice(source, skip, None)
        self._longest = longest
        self._again: deque[str] = deque()
        self.record: list[str] = []
        self.first = skip + 1
        self.size = 0
        self.ended = False

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._source, None)
        if line is None:
            self.ended = True
            raise StopIteration
        self.record.append(line)
        self.size += len(line)
        if self.size > self._longest:
            raise Overlong
        return line

    def start_record(self) -> None:
        self.first += len(self.record)
        self.record = []
        self.size = 0
        self.ended = False

    def keep_first_line_only(self) -> None:
        self._again.extendleft(reversed(self.record[1:]))
        self.record = self.record[:1]

    def peek(self, count: int, characters: int) -> list[str]:
        """About this many of the lines that come next, or fewer if they are long."""
        while len(self._again) < count and characters > 0 and (line := next(self._source, None)) is not None:
            self._again.append(line)
            characters -= len(line)
        return list(islice(self._again, count))

    def skip(self, count: int) -> None:
        """Pass over lines that were peeked at, between two records."""
        self.first += count
        self._again = deque(islice(self._again, count, None))
