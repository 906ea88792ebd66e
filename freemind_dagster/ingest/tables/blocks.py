"""Runs of CSV lines so regular that every parser reads them alike, read as columns by Arrow's.

Arrow alone would not do: it can't give the line of a row, nor read again the rows that a stray quote swallowed.
"""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, Self

from freemind_dagster.ingest.tables.header import Header
from freemind_dagster.ingest.tables.lines import Lines
from freemind_dagster.ingest.tables.table import Block

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_COLUMNS = 100
_LF, _CR = b"\n\r"
_FEWEST_LINES = 200  # a shorter run is read faster row by row
_LONGEST_LINE = 100_000  # bytes: far below any limit, so that none needs checking


class _Survey(NamedTuple):
    lines: int
    runs: dict[int, "pa.RecordBatch"]
    """The cells of each run of regular lines that is long enough, by its first line."""


class BlockFinder:
    """A regular line is a whole row: as many fields as the header, quotes only around a field, and a number as key."""

    def __init__(self, header: Header, delimiter: str) -> None:
        self._names, self._delimiter = header.names, delimiter
        separator = rf"\x{ord(delimiter):02x}"
        fields = [rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{separator}]*)'] * len(header.names)
        fields[header.key_index] = r'(?:"[0-9]+"|[0-9]+)'
        self._pattern = rf"^{separator.join(fields)}\r?\n$"
        self._surveyed_from, self._survey = 0, _Survey(0, {})
        self._other_core = ThreadPoolExecutor(1)
        self._following: tuple[bytes, Future[_Survey]] | None = None

    @classmethod
    def under(cls, header: Header, delimiter: str) -> Self | None:
        usable = delimiter in ",;\t|" and not header.unnamed and len(header.names) <= _MOST_COLUMNS
        return cls(header, delimiter) if usable else None

    def take(self, lines: Lines) -> Block | None:
        """The regular lines that come next, if there are enough of them. To be called between two records."""
        lines.start_record()
        if not 0 <= lines.first - self._surveyed_from < self._survey.lines:
            self._surveyed_from, self._survey = lines.first, self._survey_next(*lines.peek())
        cells = self._survey.runs.pop(lines.first - self._surveyed_from, None)
        if cells is None:
            return None
        block = Block(lines.first, cells)
        lines.skip(len(cells), is_all=len(cells) == self._survey.lines)
        return block

    def _survey_next(self, passage: bytes, following: bytes) -> _Survey:
        started = self._following
        survey = started[1].result() if started and started[0] is passage else self._surveyed(passage)
        self._following = following, self._other_core.submit(self._surveyed, following)
        return survey

    def _surveyed(self, content: bytes) -> _Survey:
        if len(content.split(b"\n", _FEWEST_LINES)) <= _FEWEST_LINES:
            return _Survey(len(content.splitlines()), {})
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        codes = np.frombuffer(content, np.uint8)
        ends = np.flatnonzero(codes[:-1] <= _CR)
        ends = ends[(codes[ends] == _LF) | ((codes[ends] == _CR) & (codes[ends + 1] != _LF))]
        starts = np.concatenate([[0], ends + 1, [len(codes)]], dtype=np.int64)
        lines = pa.Array.from_buffers(pa.large_binary(), len(ends) + 1, [None, *map(pa.py_buffer, (starts, codes))])
        try:
            lines.cast(pa.large_string())
        except pa.ArrowInvalid:  # one of them is damaged
            return _Survey(len(lines), {})
        fits = pc.match_substring_regex(lines, self._pattern).to_numpy(zero_copy_only=False)
        regular = bytes(fits & (np.diff(starts) < _LONGEST_LINE))
        spans = (run.span() for run in re.finditer(b"\1+", regular) if len(run[0]) >= _FEWEST_LINES)
        return _Survey(len(lines), {first: self._cells(content[starts[first] : starts[end]]) for first, end in spans})

    def _cells(self, lines: bytes) -> "pa.RecordBatch":
        import pyarrow as pa
        from pyarrow import csv as arrow

        # After a line to skip, as Arrow would take a byte-order mark off the first field.
        content = b"-\n" + lines
        table = arrow.read_csv(
            pa.py_buffer(content),
            arrow.ReadOptions(column_names=self._names, skip_rows=1, block_size=len(content) + 1, use_threads=False),
            arrow.ParseOptions(delimiter=self._delimiter),
            arrow.ConvertOptions(column_types=dict.fromkeys(self._names, pa.string()), check_utf8=False),
        )
        [batch] = table.combine_chunks().to_batches()
        return batch
