"""Runs of CSV lines so regular that every parser reads them alike, read as columns by Arrow's.

Arrow alone would not do: it can't give the line of a row, nor read again the rows that a stray quote swallowed.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from freemind_dagster.ingest.tables.header import Header
from freemind_dagster.ingest.tables.lines import Lines
from freemind_dagster.ingest.tables.table import Block

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_COLUMNS = 100
_LINES_AHEAD, _CHARACTERS_AHEAD = 16_384, 8_000_000
_FEWEST_LINES = 200  # a shorter run is read faster row by row
_LONGEST_LINE = 100_000  # bytes: far below any limit, so that none needs checking


class BlockFinder:
    """A regular line is a whole row: as many fields as the header, quotes only around a field, and a number as key."""

    def __init__(self, header: Header, delimiter: str) -> None:
        self._names, self._delimiter = header.names, delimiter
        separator = rf"\x{ord(delimiter):02x}"
        fields = [rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{separator}]*)'] * len(header.names)
        fields[header.key_index] = r'(?:"[0-9]+"|[0-9]+)'
        self._pattern = rf"^{separator.join(fields)}\r?\n$"
        self._marked_from, self._marks = 0, b""
        self._encoded: list[bytes] = []

    @classmethod
    def under(cls, header: Header, delimiter: str) -> Self | None:
        usable = delimiter in ",;\t|" and not header.unnamed and len(header.names) <= _MOST_COLUMNS
        return cls(header, delimiter) if usable else None

    def take(self, lines: Lines) -> Block | None:
        """The regular lines that come next, if there are enough of them. To be called between two records."""
        lines.start_record()
        if not 0 <= lines.first - self._marked_from < len(self._marks):
            self._marked_from, self._marks = lines.first, self._regular(lines.peek(_LINES_AHEAD, _CHARACTERS_AHEAD))
        start = lines.first - self._marked_from
        end = self._marks.find(0, start)
        count = (len(self._marks) if end < 0 else end) - start
        if count < _FEWEST_LINES:
            return None
        block = Block(lines.first, self._cells(self._encoded[start : start + count]))
        lines.skip(count)
        return block

    def _regular(self, lines: Sequence[str]) -> bytes:
        """For each line, 1 if it is regular and 0 if not."""
        if len(lines) < _FEWEST_LINES:
            return bytes(len(lines))
        import pyarrow as pa
        import pyarrow.compute as pc

        try:
            self._encoded = list(map(str.encode, lines))
        except UnicodeEncodeError:  # one of them is damaged
            return bytes(len(lines))
        texts = pa.array(self._encoded, pa.binary())
        short = pc.less(pc.binary_length(texts), _LONGEST_LINE)
        return bytes(pc.and_(short, pc.match_substring_regex(texts, self._pattern)).to_numpy(zero_copy_only=False))

    def _cells(self, lines: Sequence[bytes]) -> "pa.RecordBatch":
        import pyarrow as pa
        from pyarrow import csv as arrow

        # After a line to skip, as Arrow would take a byte-order mark off the first field.
        content = b"".join([b"-\n", *lines])
        table = arrow.read_csv(
            pa.py_buffer(content),
            arrow.ReadOptions(column_names=self._names, skip_rows=1, block_size=len(content) + 1, use_threads=False),
            arrow.ParseOptions(delimiter=self._delimiter),
            arrow.ConvertOptions(column_types=dict.fromkeys(self._names, pa.string()), check_utf8=False),
        )
        [batch] = table.combine_chunks().to_batches()
        return batch
