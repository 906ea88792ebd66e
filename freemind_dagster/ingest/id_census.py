"""What a file's ids, taken together, show about their rounding."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from freemind_dagster.ingest.id_forms import WrittenId, is_plain, parse_id, status_id
from freemind_dagster.ingest.tables.table import Block, Row
from freemind_dagster.ingest.values import present

LINK_COLUMNS = ("in_reply_to", "retweeted_status", "quoted_status")
LONG = 16
_SAMPLE = 10_000
_LARGEST = 2**64 - 1


@dataclass
class Tally:
    """One column's long numbers. One in 10,000 real ids ends in four zeros, but every rounded one does."""

    long: int = 0
    binary: int = 0
    unlikely_binary: int = 0
    round: int = 0
    expected_round: float = 0
    chance: float = 1
    proven: bool = False

    def add_length(self, digits: int, times: int = 1) -> None:
        if digits >= LONG:
            self.long += times
            self.expected_round += times * max(0.1 ** (digits - 15), 0.005)

    def add(self, written: WrittenId) -> None:
        if written.state == "spoiled":
            self.proven = True
            return
        self.add_length(len(written.digits))
        if written.state == "binary":
            self.binary += 1
            # A real id's last 12 bits are a counter, often at zero, which also makes it a float's exact value.
            self.unlikely_binary += len(written.digits) >= 18 and int(written.digits) % 4096 != 0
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

    @property
    def is_float(self) -> bool:
        return self.is_binary and self.unlikely_binary >= 3


def from_url(written: WrittenId, url: str | None) -> str | None:
    """The id in the row's address, if it is the one that was written."""
    found = status_id(url)
    if found is None or found == written.digits:
        return found
    # Some programs cut an exponent's digits instead of rounding them.
    high = written.high + (written.high - written.low if written.state == "spoiled" else 0) // 2
    return found if written.low <= int(found) <= high else None


def best_id(row: Row) -> str | None:
    """The row's id as far as the row alone tells, with no warning."""
    cell = row.values.get("id") or ""
    if (
        len(cell) < LONG
        and (not cell or cell.isdecimal())
        and len(real := status_id(row.values.get("url")) or "") >= LONG
    ):
        return real
    if is_plain(cell):
        return cell
    written = parse_id(cell.strip())
    if written is None or written.state == "exact":
        return written.digits if written else None
    return from_url(written, row.values.get("url")) or (None if written.state == "spoiled" else written.digits)


def packed(ids: Iterable[str | None]) -> Iterator[int]:
    numbers = (int(text) for text in ids if text and text.isdecimal() and len(text) <= 20)
    return (number for number in numbers if number <= _LARGEST)


class IdSet:
    """Ids in order, at eight bytes each."""

    def __init__(self, numbers: "array[int]") -> None:
        import numpy as np

        self._ids = np.frombuffer(numbers, np.uint64)
        self._ids.sort()

    def between(self, low: int, high: int) -> list[int]:
        """The first two ids in the range: enough to tell one from several."""
        found: list[int] = []
        while len(found) < 2 and low <= _LARGEST:
            place = self._ids.searchsorted(self._ids.dtype.type(max(low, 0)))
            if place == len(self._ids) or int(self._ids[place]) > high:
                break
            found.append(int(self._ids[place]))
            low = found[-1] + 1
        return found


class Census:
    """What a whole file shows about its ids."""

    def __init__(self) -> None:
        self.tallies = {column: Tally() for column in ("id", "user_id", *LINK_COLUMNS)}
        self.ids = array("Q")
        self._seen: dict[tuple[str, str], int] = {}

    def add(self, row: Row) -> None:
        self.ids.extend(packed([best_id(row)]))
        for column, tally in self.tallies.items():
            text = present(row.values.get(column))
            if text is None:
                continue
            if is_plain(text):
                tally.add_length(len(text))
            elif written := parse_id(text):
                self._add_doubtful(row, column, written)

    def add_block(self, block: Block) -> None:
        import numpy as np

        from freemind_dagster.ingest.columnar import plain_ids

        numbers, plain = plain_ids(block.cells, self.tallies)
        self.ids.frombytes(numbers["id"][plain].tobytes())
        for column, values in numbers.items():
            for length in range(LONG, 20):
                count = np.count_nonzero(plain & (values >= 10 ** (length - 1)) & (values < 10**length))
                self.tallies[column].add_length(length, int(count))
        read = [name for name in (*self.tallies, "url", "full_text") if name in block.cells.schema.names]
        for row in block._replace(cells=block.cells.select(read)).rows(np.flatnonzero(~plain).tolist()):
            self.add(row)

    def _add_doubtful(self, row: Row, column: str, written: WrittenId) -> None:
        tally = self.tallies[column]
        if written.state in ("round", "binary"):
            found = from_url(written, row.values.get("url")) if column == "id" else None
            if found == written.digits:
                return tally.add_length(len(found))
            tally.proven |= found is not None and written.state == "round"
            # A value counts once, however often it comes. Two tweets under one id prove the rounding.
            key, tweet = (column, written.digits), hash(row.values.get("full_text"))
            if key in self._seen:
                tally.proven |= column == "id" and written.state == "round" and self._seen[key] != tweet
                return None
            if len(self._seen) < _SAMPLE:
                self._seen[key] = tweet
        return tally.add(written)
