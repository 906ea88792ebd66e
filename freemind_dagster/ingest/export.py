"""An export of tweets, read as clean rows and rejected rows."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from freemind_dagster.domain.tweet import MAIN_COLUMNS, REQUIRED_COLUMNS, DateOrder, RejectedRow, Tweet
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.dates import Dates
from freemind_dagster.ingest.id_census import LINK_COLUMNS, best_id
from freemind_dagster.ingest.id_forms import status_id
from freemind_dagster.ingest.ids import Ids
from freemind_dagster.ingest.notes import BadRow, quoted, rejected
from freemind_dagster.ingest.tables.detect import open_table
from freemind_dagster.ingest.tables.table import CUT, Row
from freemind_dagster.ingest.values import parse_boolean, parse_count, present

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
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        *,
        name: str | None = None,
        known_ids: Callable[[], Iterable[str]] | None = None,
    ) -> None:
        self._table = table = open_table(path, REQUIRED_COLUMNS, list(_KNOWN), name=name)
        self._notes = table.notes
        self._ids = Ids(table.name, table.notes, self._survey, known_ids)
        self._dates = Dates(
            table.name,
            options.timezone,
            options.date_order,
            table.notes,
            lambda: ((row.values.get("created_at"), best_id(row)) for row in self._survey()),
        )
        self._extra_columns: dict[str, None] = {}
        self.report = ReadReport(
            container=table.container, encoding=table.encoding, delimiter=table.delimiter, columns=table.columns
        )

    def rows(self) -> Iterator[Tweet | RejectedRow]:
        """Streams the rows in file order, once. `report` is complete at the end."""
        clean = bad = 0
        for row in self._table.rows():
            result = row if isinstance(row, RejectedRow) else self._tweet_or_rejection(row)
            if isinstance(result, Tweet):
                clean += 1
            else:
                if not (clean or bad):
                    first_fault = f"line {result.line}: {result.reason}"
                bad += 1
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

    def _survey(self) -> Iterator[Row]:
        return (row for row in self._table.rows(quiet=True) if isinstance(row, Row))

    def _tweet_or_rejection(self, row: Row) -> Tweet | RejectedRow:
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
