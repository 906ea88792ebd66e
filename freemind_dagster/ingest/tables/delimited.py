"""CSV and TSV. A row with a broken quote is rejected alone: the lines that it swallowed are read again."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, is_damaged, rejected
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.blocks import BlockFinder
from freemind_dagster.ingest.tables.header import Columns, Header, is_blank
from freemind_dagster.ingest.tables.lines import Lines, Overlong
from freemind_dagster.ingest.tables.table import CUT, DAMAGED, Block, Row, Table, reading
from freemind_dagster.ingest.tables.text import TextFile

_DELIMITERS = ",;\t|"
# No text holds this, so a comma or a semicolon in a file of one column is part of the cell.
_NO_DELIMITER = "\udfff"
_SEP_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\s]*', re.IGNORECASE)
_SAMPLE_ROWS = 20
_LONGEST_HEADER = limits.MIB // 4

_UNCLOSED = "a quote is opened and never closed, or the file ends in the middle of this row"
_STRAY_QUOTE = "a quote is missing, or one inside a field is not doubled"


class DelimitedTable(Table):
    container = "csv"
    delimiter: str

    def __init__(self, text: TextFile, columns: Columns) -> None:
        super().__init__(columns)
        # The parser's limit belongs to the whole process, so it is only ever raised. Ours is checked on each row.
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_SIZE + 1))
        self.encoding = text.encoding
        self._separator = ","
        self._text = text
        self._padded = False
        self._header_line = self._find_header()
        self.delimiter = "," if self._separator == _NO_DELIMITER else self._separator
        self._usual_width = self._find_usual_width()

    def _find_header(self) -> int | None:
        """Sets the delimiter. Lines are tried one by one, since a title may hold a lone quote."""
        delimiters = _DELIMITERS
        candidates: list[list[str]] = []
        titles = 0
        lines = self._text.lines()
        for number, line in enumerate(lines, 1):
            if len(line) > limits.ROW_SIZE:
                raise limits.row_too_large(self.name, number)
            line = line[:_LONGEST_HEADER]
            if is_blank([line.strip(_DELIMITERS + '"\r\n ')]):
                continue
            if declared := _SEP_LINE.fullmatch(line):
                delimiters = declared[1] + _DELIMITERS
                continue
            for self._separator in [each for each in delimiters if each in line] + [_NO_DELIMITER]:
                self._padded = f'"{self._separator} "' in line
                cells = self._split(line)
                if self._columns.is_header(cells) and (len(cells) > 1 or self._separator == _NO_DELIMITER):
                    self._columns.note_title_rows(titles, number)
                    # Spaces after the delimiters are layout only where the first row has them too.
                    rest = self._split(next(lines, "")[:_LONGEST_HEADER])[1:]
                    self._padded |= bool(rest) and all(cell.startswith(" ") for cell in cells[1:] + rest[:3])
                    return number
                candidates.append(cells[:1000])
            titles += 1
            if titles >= limits.HEADER_SEARCH_ROWS:
                break
        if candidates:
            raise self._columns.no_header(candidates)
        return None

    def _find_usual_width(self) -> int | None:
        """The rows' width, where they have empty fields at the end that the header lacks, or the reverse."""
        if self._header_line is None:
            return None
        lines = Lines(self._text, self._header_line - 1, limits.MIB, ahead=False)
        records = self._records(lines)
        header = self._read_header(next(records))
        first = takewhile(lambda _: lines.size <= limits.MIB, islice(records, _SAMPLE_ROWS))
        sample = (cells for cells in first if isinstance(cells, list) and not is_blank(cells))
        widths = Counter(len(cells) if is_blank(cells[header.named_width :]) else 0 for cells in sample)
        # Rows may also be wider by a delimiter in their text, which shifts their fields: all must agree.
        if len(widths) == 1 and (width := next(iter(widths))) >= header.named_width:
            return width if width <= len(header.names) or widths[width] > 1 else None
        return None

    def _read_header(self, cells: list[str] | str) -> Header:
        if isinstance(cells, str) or not self._columns.is_header(cells):
            raise Refused(
                f"{self.name}, line {self._header_line}: a quote is misplaced in the header. Correct it.", "damaged"
            )
        return self._columns.header(cells)

    def _split(self, *lines: str) -> list[str]:
        """The first record's cells, whatever is wrong with its quotes."""
        return next(csv.reader(lines, delimiter=self._separator, skipinitialspace=self._padded), [])

    def _records(self, lines: Lines) -> Iterator[list[str] | str]:
        """Each record's cells, or why it has none."""
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=self._padded, strict=True)
        while True:
            lines.start_record()
            try:
                yield next(reader)
            except StopIteration:
                return
            except Overlong:
                yield _UNCLOSED
            except csv.Error:
                yield _UNCLOSED if lines.ended else _STRAY_QUOTE

    def blocks(self, *, quiet: bool = False) -> Iterator[Block | Row | RejectedRow]:
        with reading(self.name):
            yield from self._read(Notes() if quiet else self.notes, in_blocks=not self._padded)

    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]:
        return (row for row in self._read(notes, in_blocks=False) if not isinstance(row, Block))

    def _read(self, notes: Notes, *, in_blocks: bool) -> Iterator[Block | Row | RejectedRow]:
        if self._header_line is None:
            return
        lines = Lines(self._text, self._header_line - 1)
        records = self._records(lines)
        header = self._read_header(next(records))
        widths = {len(header.names), self._usual_width}
        broken_until = 0
        allowance = limits.ROW_SIZE
        finder = BlockFinder.under(header, self._separator) if in_blocks else None
        while True:
            while finder and (block := finder.take(lines)):
                yield block
            if (cells := next(records, None)) is None:
                return
            record, line = lines.record, lines.first
            if lines.size > limits.FIELD_BYTES // 4:
                self._check_size(cells, lines, header)
            if cells is _STRAY_QUOTE and self._separator in ("\t", _NO_DELIMITER) and len(record) == 1:
                # Many programs write TSV with no quoting, where a text may well start with a quotation.
                plain = record[0].rstrip("\r\n").split(self._separator)
                cells = plain if len(plain) in widths and '""' not in record[0] else cells
            if isinstance(cells, list):
                if not (len(cells) in widths and header.has_key(cells)):
                    if is_blank(cells):
                        continue
                    if self._columns.is_header_again(cells):
                        # Joined exports may come from two versions of the exporter.
                        again = self._columns.header(self._split(record[0].lstrip("\ufeff"), *record[1:]))
                        if again.names != header.names:
                            header, widths, finder = again, {len(again.names)}, None
                        continue
                if len(cells) in widths and (len(cells) <= len(header.names) or is_blank(cells[len(header.names) :])):
                    yield self._row(cells, lines, header, notes)
                    continue

            allowance += len(record[0]) - (lines.size - len(record[0])) // 4
            if allowance < 0:
                raise Refused(
                    f"{self.name}, line {line}: too many quotes are misplaced. Export the file again.", "damaged"
                )
            # The rest of a rejected row's own text is not another row, but only ids tell the two apart.
            if line > broken_until or not header.has_ids or header.has_key(self._split(record[0])):
                yield rejected(line, _fault(cells, record, header), "".join(record))
            broken_until = max(broken_until, line + len(record) - 1)
            lines.keep_first_line_only()

    def _row(self, cells: list[str], lines: Lines, header: Header, notes: Notes) -> Row | RejectedRow:
        record = lines.record
        text = "".join(record)
        unterminated = not text.endswith(("\n", "\r", '"'))
        if is_damaged(text):
            return rejected(lines.first, CUT if unterminated and is_damaged(text[-1]) else DAMAGED, text)
        if len(record) > 1 and self._holds_rows(record, header):
            notes.add("A quoted field holds lines that look like other rows: check for a lost quote", lines.first)
        return Row(lines.first, header.values(cells), unterminated)

    def _holds_rows(self, record: list[str], header: Header) -> bool:
        whole = (line for line in record[1:100] if line.count(self._separator) >= header.named_width - 1)
        return any(header.has_key(self._split(line)) for line in whole)

    def _check_size(self, cells: list[str] | str, lines: Lines, header: Header) -> None:
        if isinstance(cells, list) and len(cells) == len(header.names):
            limits.check_fields(cells, self.name, lines.first)
        elif len(lines.record[-1]) > limits.ROW_SIZE or not self._holds_rows(lines.record, header):
            if lines.size > limits.ROW_SIZE:
                raise limits.row_too_large(self.name, lines.first)
            fields = self._split(*lines.record) if isinstance(cells, str) else cells
            limits.check_fields(fields, self.name, lines.first)


def _fault(cells: list[str] | str, record: list[str], header: Header) -> str:
    if isinstance(cells, str):
        return cells
    count = f"it has {len(cells):,} field{'s' if len(cells) > 1 else ''}, and the header has {len(header.names)}"
    if len(cells) < len(header.names) and not record[-1].endswith(("\n", "\r")):
        return f"{count}: {CUT}"
    return count
