"""An export of tweets, read as clean rows and rejected rows."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, Field

from freemind_dagster.domain.tweet import MAIN_COLUMNS, REQUIRED_COLUMNS, DateOrder, RejectedRow, Tweet
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.dates import Dates, exact_moment
from freemind_dagster.ingest.id_census import LINK_COLUMNS, best_id
from freemind_dagster.ingest.id_forms import status_id
from freemind_dagster.ingest.ids import Ids
from freemind_dagster.ingest.notes import BadRow, quoted, rejected
from freemind_dagster.ingest.tables.detect import open_table
from freemind_dagster.ingest.tables.table import CUT, Block, Row
from freemind_dagster.ingest.values import ODD, parse_boolean, parse_count, present

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result", bound="Tweet | RejectedRow | pa.RecordBatch")

_KNOWN = dict.fromkeys(column for column in Tweet.model_fields if column != "extra")
_TEXTS = ("media", "profile_image_url", "media_tags", "url", "metadata")
_PARSERS: dict[str, Callable[[str], int | bool | None]] = {
    column: parse_count if field.annotation == int | None else parse_boolean
    for column, field in Tweet.model_fields.items()
    if field.annotation in (int | None, bool | None)
}
# Nearly every cell is one of these, and looking it up is several times faster than parsing it.
_USUAL_VALUES = {
    column: {cell: parse(cell) for cell in ("null", "true", "false", *map(str, range(200)))}
    for column, parse in _PARSERS.items()
}
_LOST_WITHOUT = {
    "name": "authors are shown by their handle alone",
    "user_id": "an author who changed handle can't be recognised",
    "in_reply_to": "replies are not linked into threads, and lack their parent as context",
    "retweeted_status": "retweets are not linked to their original",
    "quoted_status": "quotes lack the quoted tweet as context",
    "url": "tweets have no link, and an id spoiled by a spreadsheet can't be recovered",
}
_GUARDED = ("'=", "'+", "'-", "'@")
_FORMULA_ERRORS = frozenset({"#NAME?", "#NOM?", "#VALUE!", "#VALEUR!", "#REF!", "#ERROR!", "#DIV/0!"})


class ReadOptions(BaseModel):
    timezone: str = Field("Europe/Paris", description="The time zone of dates that have no offset.")
    date_order: DateOrder = Field("auto", description="How to read a date such as 03/04/2024.")


class ReadReport(BaseModel):
    """How a file was read."""

    container: str = Field(description="csv, xlsx, json or jsonl.")
    encoding: str | None = None
    delimiter: str | None = None
    columns: list[str] = Field([], description="In file order: by their usual name, or by their key in `extra`.")
    date_format: str | None = None
    rows: int = Field(0, description="Clean rows.")
    rejected: int = 0
    warnings: list[str] = []


class Export:
    """A file of tweets. Raises InputError, here or while its rows are read, if the file is refused.

    Messages call the file `name`. `known_ids` gives the ids imported earlier, and is called only for spoiled links.
    With an `encoding`, none is detected, and a row that can't be decoded is rejected alone.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        *,
        name: str | None = None,
        known_ids: Callable[[], Iterable[str]] | None = None,
        encoding: str | None = None,
    ) -> None:
        self._table = table = open_table(path, REQUIRED_COLUMNS, list(_KNOWN), name=name, encoding=encoding)
        self._notes = table.notes
        self._ids = Ids(table, known_ids)
        self._dates = Dates(
            table.name,
            options.timezone,
            options.date_order,
            table.notes,
            lambda: ((row.values.get("created_at"), best_id(row)) for row in table.survey()),
        )
        self._extra_columns: dict[str, None] = {}
        self.report = ReadReport(
            container=table.container, encoding=table.encoding, delimiter=table.delimiter, columns=table.columns
        )

    def rows(self) -> Iterator[Tweet | RejectedRow]:
        """Streams the rows in file order, once. `report` is complete at the end."""
        return self._counted(map(self._tweet_or_rejection, self._table.rows()))

    def batches(self) -> Iterator["Tweet | RejectedRow | pa.RecordBatch"]:
        """The same as `rows`, several times faster: a run of ordinary tweets comes as columns, named as in `Tweet`."""
        return self._counted(
            result
            for part in self._table.blocks()
            for result in (self._from_block(part) if isinstance(part, Block) else [self._tweet_or_rejection(part)])
        )

    def _from_block(self, block: Block) -> Iterator["Tweet | RejectedRow | pa.RecordBatch"]:
        from freemind_dagster.ingest.columnar import convert

        def learnt() -> tuple[int, bool]:
            return len(self._ids.unrounded), self._dates.has_read_exact

        while count := len(block.cells):
            known, done = learnt(), 0
            if not (self._dates.has_read_exact and set(block.cells.schema.names) <= _KNOWN.keys()):
                tweets, places = block.cells, list(range(count))
            else:
                tweets, ordinary = convert(block.cells, _READERS, self._ids.unrounded)
                places = (~ordinary).nonzero()[0].tolist()
            for row in block.rows(places):
                if (place := row.line - block.line) > done:
                    yield tweets.slice(done, place - done)
                yield self._tweet_or_rejection(row)
                done = place + 1
                if learnt() != known:  # more of the rest may now be ordinary
                    break
            else:
                if done < count:
                    yield tweets.slice(done)
                done = count
            block = Block(block.line + done, block.cells.slice(done))

    def _counted(self, results: Iterable[Result]) -> Iterator[Result]:
        clean = bad = 0
        for result in results:
            if isinstance(result, RejectedRow):
                if not (clean or bad):
                    first_fault = f"line {result.line}: {result.reason}"
                bad += 1
            else:
                clean += 1 if isinstance(result, Tweet) else len(result)
            yield result
        if bad and not clean:
            self._notes.add(f"No row could be read ({first_fault})")
        self._finish_report(clean, bad)

    def _finish_report(self, clean: int, bad: int) -> None:
        report = self.report
        report.columns = list({**dict.fromkeys(self._table.columns), **self._extra_columns})
        report.rows, report.rejected, report.date_format = clean, bad, self._dates.describe()
        missing = [column for column in MAIN_COLUMNS if clean and column not in report.columns]
        report.warnings = [f"The column {column} is missing: {_LOST_WITHOUT[column]}." for column in missing]
        report.warnings += self._notes.sentences()

    def _tweet_or_rejection(self, row: Row | RejectedRow) -> Tweet | RejectedRow:
        if isinstance(row, RejectedRow):
            return row
        try:
            return self._tweet(row)
        except BadRow as fault:
            return rejected(row.line, str(fault), ",".join(value or "" for value in row.values.values()))

    def _tweet(self, row: Row) -> Tweet:
        line, values = row.line, row.values
        text = _text(values.get("full_text"))
        tweet_id = self._ids.own(row)
        handle = (values.get("screen_name") or "").strip()
        if row.unterminated:
            self._check_last_value(row, handle, tweet_id)
        fields: dict[str, object] = {
            "id": tweet_id,
            "created_at": self._dates.read(values.get("created_at"), tweet_id, line),
            "full_text": text,
            "screen_name": handle,
            "name": values.get("name") or None,
        }
        if not text:
            self._notes.add("Some tweets have an empty full_text", line)
        elif "label_source" in values and text.startswith(_GUARDED):
            sentence = "Some texts keep the apostrophe that `freemind export` adds for spreadsheets: use its --verbatim"
            self._notes.add(sentence, line)
        if not handle:
            self._notes.add("Some tweets have no screen_name: their author is unknown", line)
        if user := present(values.get("user_id")):
            fields["user_id"] = self._ids.user(user, row)
        for column in LINK_COLUMNS:
            if (link := values.get(column)) != "null" and (link := present(link)):
                fields[column] = self._ids.link(column, link, tweet_id, line)
        for column in _TEXTS:
            if cell := values.get(column):
                fields[column] = present(cell)
        for column, usual in _USUAL_VALUES.items():
            if cell := values.get(column):
                fields[column] = usual[cell] if cell in usual else self._unusual(column, cell, line)
        if not values.keys() <= _KNOWN.keys():
            fields["extra"] = extra = {
                column: value or None for column, value in values.items() if column not in _KNOWN
            }
            self._extra_columns.update(dict.fromkeys(extra))
        return Tweet.model_validate(fields)

    def _check_last_value(self, row: Row, handle: str, tweet_id: str) -> None:
        """A cut in a value with no quotes shows only in the id and the address, which repeat each other."""
        column, value = next(reversed(row.values.items()))
        addresses = [f"https://{host}/{handle}/status/{tweet_id}" for host in ("twitter.com", "x.com")]
        wholes = {"url": addresses, "id": [status_id(row.values.get("url")) or ""]}.get(column, [])
        if value and any(whole != value and whole.startswith(value) for whole in wholes):
            raise BadRow(CUT)
        if value not in wholes:
            self._notes.add(f"The file has no last line end: if it was cut, {quoted(column)} is incomplete", row.line)

    def _unusual(self, column: str, cell: str, line: int) -> int | bool | None:
        text = present(cell)
        value = None if text is None else _PARSERS[column](text)
        if text and value is None:
            self._notes.add(f"Some {column} values can't be read: they were left empty", line, text)
        return value


def _text(text: str | None) -> str:
    if text is None:
        raise BadRow("it has no full_text")
    if len(text) > limits.TWEET_CHARACTERS:
        raise BadRow(f"its text has {len(text):,} characters, over the limit of {limits.TWEET_CHARACTERS:,}")
    if len(text) < 10 and text in _FORMULA_ERRORS:
        raise BadRow(f"a spreadsheet took its text for a formula, and replaced it with {quoted(text)}")
    return text


def _ordinary_text(text: str) -> object:
    try:
        return _text(text) or ODD
    except BadRow:
        return ODD


def _ordinary_value(parse: Callable[[str], int | bool | None], cell: str) -> object:
    text = present(cell)
    value = None if text is None else parse(text)
    return ODD if text and value is None else value


# For each column but the ids, what `Export._tweet` makes of a cell that raises no warning.
_READERS: dict[str, Callable[[str], Any]] = {
    "created_at": lambda cell: exact_moment(cell) or ODD,
    "full_text": _ordinary_text,
    "screen_name": lambda cell: cell.strip() or ODD,
    "name": lambda cell: cell or None,
    **dict.fromkeys(_TEXTS, present),
    **{column: partial(_ordinary_value, parse) for column, parse in _PARSERS.items()},
}
