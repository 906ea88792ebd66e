"""Any collector's file, as a table with the columns of `Tweet`."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import EMBEDDED, MAIN_COLUMNS, REQUIRED_COLUMNS, RejectedRow
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.collectors import maps, pages
from freemind_dagster.ingest.collectors.choice import columns_needed
from freemind_dagster.ingest.collectors.layout import COLUMNS, Source, Values, layout_of, recognised, values_at
from freemind_dagster.ingest.notes import Notes
from freemind_dagster.ingest.tables.detect import table_of
from freemind_dagster.ingest.tables.header import Columns, is_blank, name_key
from freemind_dagster.ingest.tables.table import Block, Row, Table
from freemind_dagster.ingest.tables.text import read_text

_PREVIEW_ROWS = 5
_EMBEDDED_KEYS = {key for keys in EMBEDDED.values() for key in keys}
_CLOCK = re.compile(r"\d ?[:h] ?\d\d")


class _NoHeader(InputError):
    def __init__(self, likeliest: Sequence[str]) -> None:
        self.likeliest = [cell for cell in likeliest if not is_blank([cell])]


class _TweetColumns(Columns):
    """A header is any row in which a map, the usual names or the user's choice finds a text and a date."""

    def __init__(self, file_name: str, chosen: Mapping[str, str]) -> None:
        super().__init__(file_name, REQUIRED_COLUMNS, COLUMNS)
        self._chosen = chosen

    def is_header(self, cells: Iterable[str]) -> bool:
        return layout_of(cells, self._chosen).fits

    def is_header_again(self, cells: Sequence[str]) -> bool:
        # The first test spares the second to nearly every row of a table whose ids are not numbers.
        found = set(map(name_key, self.found))
        return sum(len(cell) < 60 and name_key(cell) in found for cell in cells) > 1 and self.is_header(cells)

    def key(self, names: Sequence[str]) -> str | None:
        sources = layout_of(names, self._chosen).sources(names).get("id", [])
        return next((column for column, steps in sources if not steps), None)

    def records(self, value: dict[str, Any], notes: Notes, line: int) -> list[Any]:
        return pages.tweets_in(value, notes, line)

    def no_header(self, candidates: Iterable[Sequence[str]]) -> InputError:
        rows = list(candidates)
        widths = Counter(map(len, rows))

        def likelihood(cells: Sequence[str]) -> tuple[int, bool, int, bool]:
            return recognised(cells), len(cells) > 1, widths[len(cells)], not is_blank(cells[1:])

        return _NoHeader(max(rows, key=likelihood))


class TweetTable(Table):
    """Raises ColumnsNeeded if the file's columns can be read in no way, or in several."""

    def __init__(self, path: Path, name: str, chosen: Mapping[str, str], encoding: str | None) -> None:
        columns = _TweetColumns(name, chosen)
        try:
            self._table = table = table_of(path, columns, encoding)
        except _NoHeader as failure:
            header, preview = _preview(path, name, failure.likeliest, encoding)
            raise columns_needed(name, layout_of(header, chosen), header, preview) from None
        super().__init__(columns)
        self.container, self.encoding, self.delimiter = table.container, table.encoding, table.delimiter
        self.compression = table.compression
        self.has_header = table.container in ("csv", "xlsx")
        if not self.has_header and layout_of(table.columns, chosen).collector is not maps.EXPORTER:
            # An object leaves out what it lacks, so the first may not show every column.
            for _ in islice(table.survey(), limits.HEADER_SEARCH_ROWS):
                pass
        is_archive = table.variable.startswith("window.YTD.")
        self.layout = layout_of(table.columns, chosen, maps.ARCHIVE if is_archive else None)
        if table.columns and not self.layout.fits:
            preview = [row.values for row in islice(table.survey(), _PREVIEW_ROWS)]
            raise columns_needed(name, self.layout, table.columns, preview)
        self.collector = self.layout.collector
        self._as_is = self.collector is maps.EXPORTER and not chosen
        self._plan = lru_cache(maxsize=256)(self._plan_for)

    @property
    def columns(self) -> list[str]:
        """In file order: by the column of a tweet that they give, or by their key in `extra`."""
        found = self._table.columns
        if self._as_is:
            return found
        sources, others = self._plan(tuple(found))
        given: dict[str, list[str]] = {name: [others[name]] if name in others else [] for name in found}
        for target, candidates in sources.items():
            if target not in _EMBEDDED_KEYS:
                given[candidates[-1].column].append(target)
        return [name for names in given.values() for name in names]

    @property
    def mapping(self) -> dict[str, str]:
        """The main columns that the file gives under another name."""
        sources, _ = self._plan(tuple(self._table.columns))
        paths = {
            target: ".".join((sources[target][-1].column, *sources[target][-1].steps))
            for target in MAIN_COLUMNS
            if target in sources
        }
        return {target: path for target, path in paths.items() if path != target}

    def holds(self, column: str) -> bool:
        """A JSON file in which no tweet is a reply has not lost its links."""
        return column in self.columns or (not self.has_header and column in self.layout.paths)

    def embedded(self, values: Values) -> Values:
        """The other tweets that the exporter's `metadata` holds. Other collectors' come with their rows."""
        if not self._as_is:
            return {}
        sources, _ = self._plan(("metadata",))
        return {key: text for key, text in values_at(sources, values).items() if key in _EMBEDDED_KEYS}

    def blocks(self, *, quiet: bool = False) -> Iterator[Block | Row | RejectedRow]:
        for part in self._table.blocks(quiet=quiet):
            if self._as_is or isinstance(part, RejectedRow):
                yield part
            elif isinstance(part, Row):
                yield self._mapped(part)
            elif names := self._renaming(tuple(part.cells.schema.names)):
                yield Block(part.line, part.cells.rename_columns(names))
            else:
                yield from map(self._mapped, part.rows(range(len(part.cells))))

    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]:
        rows = self._table.rows(quiet=notes is not self.notes)
        return rows if self._as_is else (self._mapped(row) if isinstance(row, Row) else row for row in rows)

    def _plan_for(self, columns: tuple[str, ...]) -> tuple[dict[str, list[Source]], dict[str, str]]:
        """Where each column of a tweet is, and the key in `extra` of each column that gives none."""
        sources = self.layout.sources(columns)
        used = {source.column for candidates in sources.values() for source in candidates}
        # Only the first id of an edit history is used, and X serves the post under its last.
        kept = [name for name in columns if name not in used or name.startswith("edit_history")]
        return sources, {name: f"original_{name}" if name in COLUMNS else name for name in kept}

    def _renaming(self, columns: tuple[str, ...]) -> list[str] | None:
        sources, others = self._plan(columns)
        targets = {found[0]: target for target, found in sources.items() if len(found) == 1}
        names = [targets.get(Source(column), "") for column in columns]
        simple = all(names) and len(names) == len(sources) and not others and set(REQUIRED_COLUMNS) <= set(names)
        return names if simple and self.collector.escapes_breaks else None

    def _mapped(self, row: Row) -> Row:
        sources, others = self._plan(tuple(row.values))
        values = values_at(sources, row.values)
        clock = _CLOCK.search(time := row.values.get(self.layout.time_of_day or "") or "")
        if clock and (day := values.get("created_at")):
            day = day.removesuffix(" 00:00:00")  # a workbook's date cell; its time cell starts with a day
            values["created_at"] = day if _CLOCK.search(day) else f"{day} {re.sub(r'^[-0-9]{10} ', '', time)}"
        values |= {key: row.values[name] for name, key in others.items()}
        if row.unterminated:  # the value that may be cut must still come last
            last = next(reversed(row.values))
            cut = next((target for target, found in sources.items() if found[0].column == last), others.get(last))
            if cut not in values:
                return Row(row.line, values)
            values[cut] = values.pop(cut)
        return Row(row.line, values, row.unterminated)


def archive_owner(tweets: Path) -> dict[str, str]:
    """Whose archive this is, as read options, from the `account.js` beside its tweets if there is one."""
    path = tweets.with_name("account.js")
    if not path.is_file():
        return {}
    try:
        account = json.JSONDecoder().raw_decode(read_text(path).partition("=")[2].strip())[0][0]["account"]
        others = {"author_name": account.get("accountDisplayName"), "author_id": account.get("accountId")}
        return {option: str(value) for option, value in {"author": account["username"], **others}.items() if value}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path} names no account. Take it again from the archive, or give --author.") from None


def _preview(path: Path, name: str, header: list[str], encoding: str | None) -> tuple[list[str], list[Values]]:
    """The header as the reader would name it, and the rows under it if they can be read."""
    named = [cell.strip() for cell in header if name_key(cell)]
    if named:
        columns = Columns(name, list({name_key(cell): cell for cell in named}.values()), ())
        columns.records = pages.tweets_in  # type: ignore[method-assign]
        with suppress(InputError):
            table = table_of(path, columns, encoding)
            return table.columns, [row.values for row in islice(table.survey(), _PREVIEW_ROWS)]
    return header, []
