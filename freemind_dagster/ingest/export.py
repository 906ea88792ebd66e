"""An export of tweets, read as clean rows and rejected rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, Field

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.text import has_escaped_break, keep_backslashes, repair, retweeted_handle
from freemind_dagster.domain.tweet import EMBEDDED, FOUND, MAIN_COLUMNS, REPAIRED, DateOrder, RejectedRow, Tweet
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.collectors.choice import parse_columns
from freemind_dagster.ingest.collectors.layout import COLUMNS
from freemind_dagster.ingest.collectors.maps import ANY_TABLE, ARCHIVE, EXPORTER
from freemind_dagster.ingest.collectors.tweet_table import TweetTable, archive_owner
from freemind_dagster.ingest.dates import Dates, exact_moment, id_time
from freemind_dagster.ingest.id_census import LINK_COLUMNS, best_id
from freemind_dagster.ingest.id_forms import status_id
from freemind_dagster.ingest.ids import Ids, id_in_url
from freemind_dagster.ingest.notes import BadRow, quoted, rejected
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.table import CUT, Block, Row
from freemind_dagster.ingest.values import ODD, parse_boolean, parse_count, present

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result", bound="Tweet | RejectedRow | pa.RecordBatch")

_KNOWN = dict.fromkeys(COLUMNS)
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
    "id": "each tweet takes the id in its url, or one made from its date, author and text",
    "screen_name": "each tweet counts as a different customer's, and the operator's replies can't be told",
    "name": "authors are shown by their handle alone",
    "user_id": "an author who changed handle can't be recognised",
    "in_reply_to": "replies are not linked into threads, and lack their parent as context",
    "retweeted_status": "retweets are not linked to their original",
    "quoted_status": "quotes lack the quoted tweet as context",
    "url": "tweets have no link, and an id spoiled by a spreadsheet can't be recovered",
}
_NO_OWNER = "An archive names no author: keep account.js beside it, or give --author HANDLE. Without, "
# As programs spell them: @Nan may be somebody.
_NO_AUTHOR = frozenset({"null", "NULL", "Null", "undefined", "NaN", "nan", "None", "N/A", "#N/A", "<NA>", "NA", "\\N"})
# Fewer texts with `\n` in a file that has no real line break may just be about a folder such as C:\nouveau.
_FEWEST_ESCAPED, _ENOUGH_ESCAPED = 5, 50
_GUARDED = ("'=", "'+", "'-", "'@")
_FORMULA_ERRORS = frozenset({"#NAME?", "#NOM?", "#VALUE!", "#VALEUR!", "#REF!", "#ERROR!", "#DIV/0!"})


class ReadOptions(BaseModel):
    timezone: str = Field("Europe/Paris", description="The time zone of dates that have no offset.")
    date_order: DateOrder = Field("auto", description="How to read a date such as 03/04/2024.")
    columns: dict[str, str] = Field(
        {}, description='Which column of the file is which, such as {"full_text": "Texte"}.'
    )
    author: str | None = Field(None, description="The handle of the tweets that have none, as in an archive from X.")
    author_name: str | None = None
    author_id: str | None = None

    def choosing(self, columns: str | Mapping[str, str] | None, author: str | None) -> Self:
        """With what `--columns` and `--author` say, where they are given."""
        chosen: dict[str, object] = {"columns": parse_columns(columns)} if columns else {}
        if author is not None:
            if not (isinstance(author, str) and re.fullmatch(r"@?\w+", author)):
                raise InputError(f"--author is {quoted(str(author))}. Give a handle, such as Freebox.")
            chosen |= {"author": author.removeprefix("@"), "author_name": None, "author_id": None}
        return self.model_copy(update=chosen)


class ReadReport(BaseModel):
    """How a file was read."""

    container: str = Field(description="csv, xlsx, json, jsonl or parquet.")
    compression: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    collector: str | None = Field(None, description="The map that was used.")
    mapping: dict[str, str] = Field({}, description="The file's name for each main column that has another.")
    columns: list[str] = Field([], description="In file order: by their usual name, or by their key in `extra`.")
    date_format: str | None = None
    rows: int = Field(0, description="Clean rows.")
    rejected: int = 0
    warnings: list[str] = []


class Export:
    """A file of tweets. Raises InputError, here or while its rows are read, if the file is refused.

    Messages call the file `name`. `known_ids` gives the ids imported earlier, and is called only for spoiled links.
    With an `encoding`, none is detected, and a row that can't be decoded is rejected alone. Without `repairs`, rows
    are as the first releases read them: for the imports that those made.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        *,
        name: str | None = None,
        known_ids: Callable[[], Iterable[str]] | None = None,
        encoding: str | None = None,
        repairs: bool = True,
    ) -> None:
        self._table = table = TweetTable(path, name or str(path), parse_columns(options.columns), encoding)
        if table.collector is ARCHIVE and not options.author and (owner := archive_owner(path)):
            options = options.model_copy(update=owner)
        self.options = options
        """With what was found beside the file, so that a copy of it can be read in the same way."""
        self._notes, self._repairs = table.notes, repairs
        self._ids = Ids(table, known_ids, repairs=repairs)
        self._dates = Dates(
            table.name,
            options.timezone,
            options.date_order,
            table.notes,
            lambda: ((row.values.get("created_at"), best_id(row)) for row in table.survey()),
            repairs=repairs,
        )
        self._has_ids, self._has_authors = (column in table.layout.paths for column in ("id", "screen_name"))
        self._makes_urls = table.collector.real_ids and table.collector is not EXPORTER
        self._first_fault = ""
        self._extra_columns: dict[str, None] = {}
        self.report = ReadReport(
            container=table.container,
            compression=table.compression,
            encoding=table.encoding,
            delimiter=table.delimiter,
            collector=table.collector.name,
            columns=table.columns,
        )

    def require_rows(self) -> None:
        """Once the rows are read: a file that has some, and not one that can be read, is refused."""
        if self.report.rejected and not self.report.rows:
            raise Refused(
                f"{self._table.name}: no row could be read, of {self.report.rejected:,} ({self._first_fault}). "
                "Correct the file, or say which column is which with --columns.",
                "all_rejected",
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
            if not (self._repairs and self._dates.has_read_exact and set(block.cells.schema.names) <= _KNOWN.keys()):
                tweets, places = block.cells, list(range(count))
            else:
                tweets, ordinary = convert(block.cells, _READERS, self._ids.unrounded, lambda: self._dates.trusts_ids)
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
                    self._first_fault = f"line {result.line}: {result.reason}"
                bad += 1
            else:
                clean += 1 if isinstance(result, Tweet) else len(result)
            yield result
        if bad and not clean:
            self._notes.add(f"No row could be read ({self._first_fault})")
        self._finish_report(clean, bad)

    def _finish_report(self, clean: int, bad: int) -> None:
        report, table = self.report, self._table
        report.columns, report.mapping = list({**dict.fromkeys(table.columns), **self._extra_columns}), table.mapping
        report.rows, report.rejected, report.date_format = clean, bad, self._dates.describe()
        report.warnings = [*(self._column_warnings() if clean else ()), *self._notes.sentences()]

    def _column_warnings(self) -> Iterator[str]:
        table = self._table
        guessed = {column: name for column, name in table.mapping.items() if column not in self.options.columns}
        if guessed and table.collector is ANY_TABLE:
            taken = ", ".join(f"{quoted(name)} for {column}" for column, name in guessed.items())
            yield f"Columns were taken by their names: {taken}. If one is wrong, give --columns."
        for column in MAIN_COLUMNS:
            if table.holds(column) or (column == "url" and self._makes_urls):
                continue
            if column == "screen_name" and not self.options.author and table.collector is ARCHIVE:
                yield f"{_NO_OWNER}{_LOST_WITHOUT[column]}."
            elif table.collector is not ARCHIVE and not (column == "screen_name" and self.options.author):
                yield f"The column {column} is missing: {_LOST_WITHOUT[column]}."

    def _tweet_or_rejection(self, row: Row | RejectedRow) -> Tweet | RejectedRow:
        if isinstance(row, RejectedRow):
            return row
        try:
            return self._tweet(row)
        except BadRow as fault:
            own = (value or "" for column, value in row.values.items() if not column.startswith(FOUND))
            return rejected(row.line, str(fault), ",".join(own))

    def _tweet(self, row: Row) -> Tweet:
        line, values = row.line, row.values
        text = _text(values.get("full_text"))
        handle, name = (values.get("screen_name") or "").strip(), values.get("name") or None
        if self._repairs:
            handle = handle.removeprefix("@")
        if self._repairs and (not handle or handle in _NO_AUTHOR):
            handle = (self.options.author or "").strip().removeprefix("@")
            name = self.options.author_name if name is None or name in _NO_AUTHOR else name
        tweet_id = self._ids.own(row, handle) if self._has_ids else id_in_url(row, handle) or ""
        if row.unterminated:
            self._check_last_value(row, handle, tweet_id)
        moment = self._dates.read(values.get("created_at"), tweet_id, line)
        tweet_id = tweet_id or self._ids.derived(moment, handle, text)
        fields: dict[str, object] = {
            "id": tweet_id,
            "created_at": moment,
            "full_text": text,
            "screen_name": handle,
            "name": name,
        }
        if not text:
            self._notes.add("Some tweets have an empty full_text", line)
        elif "label_source" in values and text.startswith(_GUARDED):
            sentence = "Some texts keep the apostrophe that `freemind export` adds for spreadsheets: use its --verbatim"
            self._notes.add(sentence, line)
        if not handle and self._has_authors:
            sentence = "Some tweets have no screen_name, or a placeholder: each counts as a different customer's"
            self._notes.add(sentence, line)
        if user := present(values.get("user_id")) or self.options.author_id:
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
        if self._makes_urls and not fields.get("url") and id_time(tweet_id):
            fields["url"] = f"https://x.com/{handle or 'i'}/status/{tweet_id}"
        extra = {}
        if not values.keys() <= _KNOWN.keys():
            extra = {column: value or None for column, value in values.items() if column not in _KNOWN}
        if self._repairs:
            self._add_found_texts(extra, fields, text, row)
        if extra:
            fields["extra"] = extra
            self._extra_columns.update((column, None) for column in extra if not column.startswith(FOUND))
        return Tweet.model_validate(fields)

    def _add_found_texts(self, extra: dict[str, str | None], fields: dict[str, object], text: str, row: Row) -> None:
        """The repaired copy of the text, and the other tweets that the row embeds."""
        if (copy := self._repaired(text, row.line)) != text:
            extra[REPAIRED] = copy
        if fields.get("metadata") and (fields.get("retweeted_status") or fields.get("quoted_status")):
            extra |= self._table.embedded(row.values)
        for link, (text_key, author_key) in EMBEDDED.items() if extra else ():
            if (other := extra.get(text_key)) and fields.get(link):
                extra[text_key] = self._repaired(other, None)
                if link == "retweeted_status" and not extra.get(author_key):
                    extra[author_key] = retweeted_handle(text)
            else:
                extra.pop(text_key, None)
                extra.pop(author_key, None)

    def _repaired(self, text: str, line: int | None) -> str:
        copy = repair(text)
        if copy != text and line:
            self._notes.add(
                "Some texts are UTF-8 that was opened as Windows-1252 and saved again (Ã© for é): full_text is kept, "
                "and labels, search and pages use a repaired copy",
                line,
            )
        return keep_backslashes(copy) if has_escaped_break(copy) and not self._escapes_breaks else copy

    @cached_property
    def _escapes_breaks(self) -> bool:
        """JSON and Parquet hold real line breaks, unless they were made from a CSV that has none."""
        if self._table.has_header and self._table.collector.escapes_breaks:
            return True
        escaped = 0
        for row in self._table.survey():
            if "\n" in (text := row.values.get("full_text") or ""):
                return False
            if (escaped := escaped + has_escaped_break(text)) == _ENOUGH_ESCAPED:
                break
        return escaped >= _FEWEST_ESCAPED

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
        return text if _text(text) and repair(text) == text else ODD
    except BadRow:
        return ODD


def _ordinary_handle(cell: str) -> object:
    handle = cell.strip().removeprefix("@")
    return handle if handle and handle not in _NO_AUTHOR else ODD


def _ordinary_value(parse: Callable[[str], int | bool | None], cell: str) -> object:
    text = present(cell)
    value = None if text is None else parse(text)
    return ODD if text and value is None else value


# For each column but the ids, what `Export._tweet` makes of a cell that raises no warning.
_READERS: dict[str, Callable[[str], Any]] = {
    "created_at": lambda cell: exact_moment(cell) or ODD,
    "full_text": _ordinary_text,
    "screen_name": _ordinary_handle,
    "name": lambda cell: cell or None,
    **dict.fromkeys(_TEXTS, present),
    **{column: partial(_ordinary_value, parse) for column, parse in _PARSERS.items()},
}
