"""Handlers that turn the XML of a workbook's parts into strings and rows."""

import re
import struct
import weakref
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from freemind_dagster.ingest import limits
from freemind_dagster.ingest.serial_dates import from_serial

# Far more than any spreadsheet writes.
_SHEET_ROWS = 2**23
_INDEX_ENTRIES = 200_000

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SPAN = struct.Struct("<QI")

Attributes = dict[str, str]


class Formats(NamedTuple):
    """What a workbook says about the meaning of its cells."""

    date_styles: set[str]
    from_1904: bool
    uncomputed: bool
    """It was written by a program that computes no formula."""


class Handler:
    """Receives a part's elements without their prefix. `done` counts the strings or rows that it finished."""

    def __init__(self) -> None:
        self.done = 0
        self.text: list[str] | None = None

    def start(self, tag: str, attributes: Attributes) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        raise NotImplementedError


class Index(Handler):
    """Keeps the elements of a small part that have one of these tags, in order."""

    def __init__(self, *tags: str) -> None:
        super().__init__()
        self._tags = tags
        self.elements: list[tuple[str, Attributes]] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in self._tags:
            self.elements.append((tag, {key.rpartition(":")[2]: value for key, value in attributes.items()}))
            if len(self.elements) > _INDEX_ENTRIES:
                raise ValueError("too many sheets or styles")

    def end(self, tag: str) -> None:
        """Only attributes matter here."""


class _Texts(Handler):
    """Gathers the runs of a string, without its phonetic guide."""

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[str] = []
        self._phonetic = False

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "t" and not self._phonetic:
            self.text = self._runs
        elif tag == "rPh":
            self._phonetic = True

    def end(self, tag: str) -> None:
        self.text = None
        if tag == "rPh":
            self._phonetic = False

    def take(self) -> str:
        text, self._runs = "".join(self._runs), []
        if "_x" not in text:
            return text
        # An emoji may come as two escapes, which UTF-16 joins.
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


class SharedStrings(_Texts):
    """The strings that cells name by number. Beyond a few MiB they go to a temporary file."""

    def __init__(self) -> None:
        super().__init__()
        self._strings = SpooledTemporaryFile(8 * limits.MIB)  # noqa: SIM115
        self._spans = SpooledTemporaryFile(8 * limits.MIB)  # noqa: SIM115
        weakref.finalize(self, self._strings.close)
        weakref.finalize(self, self._spans.close)
        self._size = 0

    def end(self, tag: str) -> None:
        super().end(tag)
        if tag == "si":
            length = self._strings.write(self.take().encode(errors="surrogatepass"))
            self._spans.write(_SPAN.pack(self._size, length))
            self._size += length
            self.done += 1

    def __getitem__(self, number: int) -> str:
        if not 0 <= number < self.done:
            raise ValueError("a cell names a string that is not there")
        self._spans.seek(number * _SPAN.size)
        start, length = _SPAN.unpack(self._spans.read(_SPAN.size))
        self._strings.seek(start)
        return self._strings.read(length).decode(errors="surrogatepass")


class Cells(_Texts):
    """Turns a sheet's XML into rows of text. Shared strings stay numbers until their row is read."""

    def __init__(self, formats: Formats) -> None:
        super().__init__()
        self._formats = formats
        self.rows: list[tuple[int, dict[int, str | int]]] = []
        self._line = 0
        self._cells: dict[int, str | int] = {}
        self._column = -1
        self._cell: Attributes = {}
        self._formula: list[str] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            self._cell, self._formula = attributes, []
            self._column = _column(attributes["r"]) if "r" in attributes else self._column + 1
            if not 0 <= self._column < limits.COLUMNS:
                raise ValueError("a cell is outside the sheet")
        elif tag == "v":
            self.text = self._runs
        elif tag == "f":
            self.text = self._formula
        elif tag == "row":
            self._line = int(attributes.get("r", self._line + 1))
            self._cells, self._column = {}, -1
            if not 0 < self._line < 2**31:
                raise ValueError("a row is outside the sheet")
        else:
            super().start(tag, attributes)

    def end(self, tag: str) -> None:
        if tag == "c":
            if (value := self._value()) != "":
                self._cells[self._column] = value
        elif tag == "row":
            if self._cells:
                self.rows.append((self._line, self._cells))
            self.done += 1
            if self.done > _SHEET_ROWS:
                raise ValueError("too many rows")
        else:
            super().end(tag)

    def _value(self) -> str | int:
        text, kind = self.take(), self._cell.get("t", "n")
        # Programs store a text that starts with = as a formula, with no result, a placeholder or an error.
        if self._formula and (kind == "e" or text in self._no_result(kind)):
            return "=" + "".join(self._formula)
        if not text:
            return ""
        if kind == "s":
            return int(text)
        if kind == "b":
            return "false" if text == "0" else "true"
        if kind == "n" and self._cell.get("s", "0") in self._formats.date_styles:
            moment = from_serial(float(text), from_1904=self._formats.from_1904)
            return moment.isoformat(" ") if moment else text
        return text

    def _no_result(self, kind: str) -> tuple[str, ...]:
        if self._formats.uncomputed:
            return ("", "0")
        return () if kind == "str" else ("",)


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789")[:4]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
