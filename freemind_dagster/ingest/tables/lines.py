"""A text file's lines, as the CSV parser takes them."""

from collections import deque

from freemind_dagster.ingest import limits
from freemind_dagster.ingest.tables.text import TextFile

_PASSAGE = 8_000_000


class Overlong(Exception):
    """The record goes on beyond the limit of a row."""


class Lines:
    """Feeds the CSV parser, and keeps the lines of its current record so that they can be read again.

    It reads `ahead` by passages, and one that is passed over whole is never split or decoded.
    """

    def __init__(self, text: TextFile, skip: int, longest: int = limits.ROW_SIZE, *, ahead: bool = True) -> None:
        self._text, self._passages = text, text.passages(_PASSAGE if ahead else 0)
        self._longest = longest
        self._ahead: deque[str] = deque()
        self._unsplit: deque[bytes] = deque()
        for _ in range(skip):
            self._line()
        self.record: list[str] = []
        self.first = skip + 1
        self.size = 0
        self.ended = False

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        if (line := self._line()) is None:
            self.ended = True
            raise StopIteration
        self.record.append(line)
        self.size += len(line)
        if self.size > self._longest:
            raise Overlong
        return line

    def _line(self) -> str | None:
        if not self._ahead:
            self._split()
        return self._ahead.popleft() if self._ahead else None

    def _split(self) -> None:
        self._ahead.extend(self._text.split(self._unsplit.popleft() if self._unsplit else next(self._passages, b"")))

    def start_record(self) -> None:
        self.first += len(self.record)
        self.record = []
        self.size = 0
        self.ended = False

    def keep_first_line_only(self) -> None:
        self._ahead.extendleft(reversed(self.record[1:]))
        self.record = self.record[:1]

    def peek(self) -> tuple[bytes, bytes]:
        """Between two records: some of the next lines, and the passage after them. In UTF-8, unless one is damaged."""
        while len(self._unsplit) < (1 if self._ahead else 2):
            self._unsplit.append(next(self._passages, b""))
        return "".join(self._ahead).encode(errors="surrogatepass") or self._unsplit[0], self._unsplit[-1]

    def skip(self, count: int, *, is_all: bool) -> None:
        """Pass over the first of the lines that were peeked at."""
        self.first += count
        if is_all and not self._ahead:
            self._unsplit.popleft()
            return
        if not self._ahead:
            self._split()
        for _ in range(count):
            self._ahead.popleft()
