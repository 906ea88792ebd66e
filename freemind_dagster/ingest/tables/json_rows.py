"""A JSON array of objects, or JSON Lines, read one object at a time by the `json` module.

ijson is not used: it gives no line numbers, refuses `NaN`, and silently turns half an emoji into `?`.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, is_damaged, rejected
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.header import Columns, is_blank
from freemind_dagster.ingest.tables.table import CUT, DAMAGED, Row, Table
from freemind_dagster.ingest.tables.text import TextFile

_CHUNK = 64 * 1024
_SPACE = re.compile("[ \t\r\n\ufeff]*")
_LONGEST_TOKEN = len("\\ud83d\\ude00")


class _Decimal(float):
    """A number that remembers how it was written: an id must not go through floating point."""

    text: str

    def __new__(cls, text: str) -> "_Decimal":
        number = super().__new__(cls, text)
        number.text = text
        return number


class _Ambiguous(dict[str, Any]):
    """An object that gives one key two values."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and any(members[key] != value for key, value in pairs):
        return _Ambiguous(members)
    return members


def _integer(text: str) -> int | _Decimal:
    # Python refuses to convert thousands of digits.
    return int(text) if len(text) < 100 else _Decimal(text)


_DECODER = json.JSONDecoder(parse_float=_Decimal, parse_int=_integer, object_pairs_hook=_object)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)

_Item = tuple[int, str, Any]
"""A value with its line and its text."""


def _too_deep(name: str, line: int) -> Refused:
    return limits.exceeded(name, line, f"the JSON nesting is over the limit of {limits.NESTING} levels")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [inner for inner in level if isinstance(inner, dict | list)]:
        depth += 1
        level = [member for inner in level for member in (inner.values() if isinstance(inner, dict) else inner)]
    return depth


def as_cell(value: Any) -> str | None:
    """Arrays and objects become the compact text that the exporter puts in a CSV."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, _Decimal):
        return value.text
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, dict | list):
        return _ENCODER.encode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


class _Window:
    """The part of a JSON text that is being decoded."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces = pieces
        self._name = name
        self._text = ""
        self._at = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self.take(space.end() - self._at if space else 0)
            if self._at < len(self._text) or not self._grow():
                return self._text[self._at : self._at + 1]

    def take(self, length: int) -> str:
        text = self._text[self._at : self._at + length]
        self._at += length
        self.line += _line_ends(text)
        return text

    def value(self) -> _Item | RejectedRow:
        """The next value. The one in which the file ends is rejected."""
        line = self.line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise _too_deep(self._name, line) from None
            except json.JSONDecodeError as error:
                at_end = len(self._text[error.pos :].rstrip()) < _LONGEST_TOKEN
                if not (at_end or error.msg.startswith("Unterminated string")):
                    raise self.invalid(error.msg, error.pos) from None
                if len(self._text) - self._at > limits.ROW_SIZE:
                    raise limits.row_too_large(self._name, line) from None
                if not self._grow():
                    return rejected(line, CUT, self.take(len(self._text) - self._at))
            else:
                if end < len(self._text) or not self._grow():
                    return line, self.take(end - self._at), value

    def invalid(self, fault: str, position: int = 0) -> Refused:
        line = self.line + _line_ends(self._text[self._at : position])
        fault = fault.removesuffix(" at").lower()
        return Refused(
            f"{self._name}, line {line}: this is not valid JSON ({fault}). Correct it or export again.", "damaged"
        )

    def _grow(self) -> bool:
        """Multiplies what is left, so that a large value is decoded few times."""
        left = len(self._text) - self._at
        more, wanted = [], max(_CHUNK, min(3 * left, limits.ROW_SIZE - left))
        for piece in self._pieces:
            more.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        if more:
            self._text, self._at = self._text[self._at :] + "".join(more), 0
        return bool(more)


def _line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


class JsonTable(Table):
    def __init__(self, text: TextFile, columns: Columns, *, by_line: bool, variable: str = "") -> None:
        super().__init__(columns)
        self.variable = variable
        self.container = "jsonl" if by_line else "json"
        self.encoding = text.encoding
        self._text = text
        self._items = self._lines if by_line else self._elements
        self._header = lru_cache(maxsize=256)(columns.header)
        first = None
        for row in islice(self._rows(Notes()), 10 * limits.HEADER_SEARCH_ROWS):
            first = first or row
            if columns.is_header(columns.found):
                return
        if columns.found:
            raise columns.no_header([self.columns])
        if isinstance(first, RejectedRow) and first.reason != CUT:
            raise Refused(f"{self.name}, line {first.line}: {first.reason}. Give an array of objects, one a row.")
        if isinstance(first, Row):
            raise columns.no_header([[]])

    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]:
        for item in self._items(notes):
            yield from [item] if isinstance(item, RejectedRow) else self._rows_in(*item, notes)

    def _rows_in(self, line: int, text: str, value: Any, notes: Notes) -> Iterator[Row | RejectedRow]:
        levels = limits.NESTING - (self.container == "json")
        if text.count("{") + text.count("[") > levels and _depth(value) > levels:
            raise _too_deep(self.name, line)
        for record in self._columns.records(value, notes, line) if type(value) is dict else [value]:
            # A rejected row of a page shows its own text, and not that of the page's other rows.
            row = self._row(line, text, record)
            yield row if isinstance(row, Row) or record is value else rejected(line, row.reason, as_cell(record) or "")

    def _row(self, line: int, text: str, value: Any) -> Row | RejectedRow:
        if not isinstance(value, dict):
            return rejected(line, "it is not a JSON object", text)
        if isinstance(value, _Ambiguous):
            return rejected(line, "it gives one key two values", text)
        names = self._header(tuple(value)).names
        cells = [member if isinstance(member, str) else as_cell(member) for member in value.values()]
        if len(text) > limits.FIELD_BYTES // 4:
            limits.check_fields(filter(None, cells), self.name, line)
        if is_damaged("".join(filter(None, cells))):
            return rejected(line, DAMAGED, text)
        return Row(line, dict(zip(names, cells, strict=True)))

    def _lines(self, notes: Notes) -> Iterator[_Item | RejectedRow]:
        for line, text in enumerate(self._text.lines(), 1):
            if len(text) > limits.ROW_SIZE:
                raise limits.row_too_large(self.name, line)
            if is_blank([text]):
                continue
            try:
                yield line, text, _DECODER.decode(text.lstrip("\ufeff").rstrip(", \t\r\n"))
            except RecursionError:
                raise _too_deep(self.name, line) from None
            except json.JSONDecodeError as error:
                fault = f"it is not valid JSON ({error.msg.removesuffix(' starting at').removesuffix(' at').lower()})"
                yield rejected(line, fault if text.endswith(("\n", "\r")) else f"{fault}, or {CUT}", text)

    def _elements(self, notes: Notes) -> Iterator[_Item | RejectedRow]:
        """The elements of one array or of several that were joined, and objects that stand alone."""
        window = _Window(self._text.lines(_CHUNK * 16), self.name)
        in_array = False
        while self.variable and window.peek() not in ("[", ""):
            window.take(1)
        while character := window.peek():
            if character == ("]" if in_array else "["):
                in_array = not in_array
                window.take(1)
            elif character == "," or (character == ";" and self.variable):
                window.take(1)
            elif in_array or character == "{":
                item = window.value()
                yield item
                if isinstance(item, RejectedRow):
                    return
            else:
                raise window.invalid("text follows the array")
        if in_array:
            notes.add(f"The file is cut: it ends at line {window.line} before its array does, so rows may be missing")
