"""Exact ids from a file in which a spreadsheet may have spoiled them."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest.id_forms import WrittenId, parse_id, status_id
from freemind_dagster.ingest.notes import BadRow, Notes, quoted
from freemind_dagster.ingest.tables.table import Row
from freemind_dagster.ingest.values import present

LINK_COLUMNS = ("in_reply_to", "retweeted_status", "quoted_status")
_LONG = 16
_SAMPLE = 10_000
_LARGEST = 2**64 - 1
_ONE_MILLISECOND = 1 << 22


@dataclass
class _Tally:
    """One column's long numbers. One in 10,000 real ids ends in four zeros, but every rounded one does."""

    long: int = 0
    binary: int = 0
    round: int = 0
    expected_round: float = 0
    chance: float = 1
    proven: bool = False

    def add(self, written: WrittenId) -> None:
        self.proven |= written.state == "spoiled"
        if len(written.digits) >= _LONG and written.state != "spoiled":
            self.long += 1
            self.binary += written.state == "binary"
            self.expected_round += max(0.1 ** (len(written.digits) - 15), 0.005)
            if written.state == "round":
                self.round += 1
                self.chance /= written.high - written.low + 1

    @property
    def is_rounded(self) -> bool:
        if self.round == self.long and self.chance < 0.001:
            return True
        return self.proven or (self.round >= 3 and self.round > max(5 * self.expected_round, self.long / 8))

    @property
    def is_binary(self) -> bool:
        return self.binary + self.round == self.long


def _written(cell: str | None) -> WrittenId | None:
    text = present(cell)
    return parse_id(text) if text else None


def _from_url(written: WrittenId, url: str | None) -> str | None:
    """The id in the row's address, if it is the one that was written."""
    found = status_id(url)
    if found is None or found == written.digits:
        return found
    # Some programs cut an exponent's digits instead of rounding them.
    high = written.high + (written.high - written.low if written.state == "spoiled" else 0) // 2
    return found if written.low <= int(found) <= high else None


def best_id(row: Row) -> str | None:
    """The row's id as far as the row alone tells, with no warning."""
    written = _written(row.values.get("id"))
    if written is None or written.state == "exact":
        return written.digits if written else None
    return _from_url(written, row.values.get("url")) or (None if written.state == "spoiled" else written.digits)


class _IdSet:
    """Ids in order, at eight bytes each."""

    def __init__(self, ids: Iterable[str | None]) -> None:
        import numpy as np

        numbers = (int(text) for text in ids if text and text.isdecimal() and len(text) <= 20)
        self._ids = np.unique(np.frombuffer(array("Q", (n for n in numbers if n <= _LARGEST)), np.uint64))

    def between(self, low: int, high: int) -> list[int]:
        """The first two ids in the range: enough to tell one from several."""
        start = int(self._ids.searchsorted(self._ids.dtype.type(min(max(low, 0), _LARGEST))))
        return [number for number in self._ids[start : start + 2].tolist() if low <= number <= high]


class Ids:
    """Reads a file's ids. `survey` gives its rows, and is called only if an id is in doubt."""

    def __init__(
        self,
        name: str,
        notes: Notes,
        survey: Callable[[], Iterator[Row]],
        known_ids: Callable[[], Iterable[str]] | None,
    ) -> None:
        self._name, self._notes, self._survey, self._known_ids = name, notes, survey, known_ids
        self._tallies: dict[str, _Tally] = {}

    def own(self, row: Row) -> str:
        text = present(row.values.get("id"))
        if text is None:
            raise BadRow("it has no id")
        written = parse_id(text)
        if written is None:
            raise BadRow(f"its id {quoted(text)} is not a whole number of at most 30 digits")
        if written.state == "exact":
            return written.digits
        if found := _from_url(written, row.values.get("url")):
            if found != written.digits:
                self._notes.add("Some ids were spoiled by a spreadsheet: they were recovered from url", row.line, text)
            return found
        if not self._is_spoiled(written, "id"):
            if written.state == "round":
                sentence = "Some ids end in zeros, as if rounded: they were kept, since the other ids are whole"
                self._notes.add(sentence, row.line, text)
            return written.digits
        if self._has_urls:
            raise BadRow(f"its id {quoted(text)} was spoiled by a spreadsheet, and its url doesn't give it back")
        raise InputError(
            f"{self._name}, line {row.line}: the id {quoted(text)} was spoiled by a spreadsheet, which keeps only 15 "
            "digits of a number, and the file has no url to recover it from. Give the original export, or open it "
            "with the id columns set to Text."
        )

    def user(self, text: str, line: int) -> str | None:
        written = parse_id(text)
        if written is None:
            return text
        if self._is_spoiled(written, "user_id"):
            self._notes.add("Some user_id values were spoiled by a spreadsheet: they were dropped", line, text)
            return None
        return written.digits

    def link(self, column: str, text: str, own_id: str, line: int) -> str | None:
        written = parse_id(text) or parse_id(status_id(text) or "")
        if written is None:
            self._notes.add(f"Some {column} values are not ids: they were dropped", line, text)
            return None
        if written.state == "exact" or (written.state == "binary" and not self._tally(column).is_binary):
            return written.digits
        spoiled = self._is_spoiled(written, column)
        ids, number = self._all_ids if spoiled else self._file_ids, int(written.digits)
        if written.state != "spoiled" and ids.between(number, number) and not self._tally("id").is_rounded:
            return written.digits
        fits = ids.between(written.low, written.high)
        # Ids grow with time, so a larger one that fits a loose range is a coincidence.
        tight = spoiled and written.high - written.low < _ONE_MILLISECOND
        if len(fits) == 1 and (fits[0] != int(own_id) if tight else fits[0] < int(own_id)):
            if str(fits[0]) != written.digits:
                sentence = f"Some {column} links were spoiled by a spreadsheet: each was matched to the id that fits"
                self._notes.add(sentence, line, text)
            return str(fits[0])
        if not spoiled:
            return written.digits
        sentence = f"Some {column} links were spoiled by a spreadsheet, and no id or several fit: they were dropped"
        self._notes.add(sentence, line, text)
        return None

    def _is_spoiled(self, written: WrittenId, column: str) -> bool:
        if written.state != "round":
            return written.state == "spoiled"
        tally = self._tally(column)
        if column == "user_id" and tally.round == 1 and self._tally("id").long > self._tally("id").round:
            # A spreadsheet would have spoiled the tweets' ids too.
            return tally.proven
        return tally.is_rounded or (tally.round == tally.long and self._tally("id").is_rounded)

    def _tally(self, column: str) -> _Tally:
        if not self._tallies:
            self._tallies = self._count()
        return self._tallies[column]

    def _count(self) -> dict[str, _Tally]:
        tallies = {column: _Tally() for column in ("id", "user_id", *LINK_COLUMNS)}
        seen: dict[tuple[str, str], int] = {}
        for row in self._survey():
            for column, tally in tallies.items():
                written = _written(row.values.get(column))
                if written is None:
                    continue
                if written.state == "round":
                    found = _from_url(written, row.values.get("url")) if column == "id" else None
                    if found == written.digits:
                        written = WrittenId(found)
                    tally.proven |= found not in (None, written.digits)
                if written.state == "round":
                    # A round value counts once, however often it comes. Two tweets under one id prove the rounding.
                    key, tweet = (column, written.digits), hash(row.values.get("full_text"))
                    if key in seen:
                        tally.proven |= column == "id" and seen[key] != tweet
                        continue
                    if len(seen) < _SAMPLE:
                        seen[key] = tweet
                tally.add(written)
        return tallies

    @cached_property
    def _has_urls(self) -> bool:
        pairs = ((_written(row.values.get("id")), row.values.get("url")) for row in self._survey())
        return any(written and _from_url(written, url) for written, url in pairs)

    @cached_property
    def _file_ids(self) -> _IdSet:
        return _IdSet(map(best_id, self._survey()))

    @cached_property
    def _all_ids(self) -> _IdSet:
        return _IdSet(chain(map(best_id, self._survey()), self._known_ids() if self._known_ids else ()))
