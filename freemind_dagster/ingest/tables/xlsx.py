"""The sheets of a workbook that have the wanted header, as one table."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, is_damaged, quoted, rejected
from freemind_dagster.ingest.tables.header import Columns, is_blank
from freemind_dagster.ingest.tables.table import DAMAGED, Row, Table
from freemind_dagster.ingest.tables.workbook import Sheet, Workbook


class XlsxTable(Table):
    container = "xlsx"

    def __init__(self, path: Path, columns: Columns) -> None:
        super().__init__(columns)
        self._book = Workbook(path, self.name)
        others: dict[Sheet, list[list[str]]] = {}
        self._header_rows: dict[Sheet, int] = {}
        # A hidden sheet is read only when no other will do.
        for sheet in sorted(self._book.sheets, key=lambda sheet: sheet.hidden):
            if sheet.hidden and any(not chosen.hidden for chosen in self._header_rows):
                self.notes.add(f"The hidden sheet {quoted(sheet.title)} was skipped")
            elif tried := self._find_header(sheet):
                others[sheet] = tried
        if others and not self._header_rows:
            raise columns.no_header(cells for tried in others.values() for cells in tried)
        for sheet in others:
            self.notes.add(f"The sheet {quoted(sheet.title)} lacks the columns needed, and was skipped")
        if len(self._header_rows) > 1:
            titles = ", ".join(quoted(sheet.title) for sheet in islice(self._header_rows, 20))
            self.notes.add(f"{len(self._header_rows)} sheets were read, each with its own line numbers: {titles}")

    def _find_header(self, sheet: Sheet) -> list[list[str]]:
        """Notes where the sheet's header is. If it has none, gives the rows that were tried."""
        tried: list[list[str]] = []
        for place, (line, cells) in enumerate(islice(self._book.rows(sheet), limits.HEADER_SEARCH_ROWS)):
            if self._columns.is_header(cells):
                self._columns.header(cells)
                self._columns.note_title_rows(len(tried), line)
                self._header_rows[sheet] = place
                return []
            if not is_blank(cells):
                tried.append([cell[:1000] for cell in cells[:100]])
        return tried

    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]:
        for sheet, place in self._header_rows.items():
            rows = islice(self._book.rows(sheet), place, None)
            header = self._columns.header(next(rows)[1])
            for line, cells in rows:
                if not header.has_key(cells):
                    if is_blank(cells):
                        continue
                    if self._columns.is_header_again(cells):
                        header = self._columns.header(cells)
                        continue
                if is_damaged("".join(cells)):
                    yield rejected(line, DAMAGED, ",".join(cells))
                    continue
                width = len(header.names)
                values = header.values(cells + [""] * (width - len(cells)))
                for column, cell in enumerate(cells[width:], width + 1):
                    if cell:
                        values.setdefault(f"column_{column}", cell)
                yield Row(line, values)
