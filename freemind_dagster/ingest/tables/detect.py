"""Tells a file's container from its content."""

import gzip
import re
import stat
import zlib
from collections.abc import Sequence
from pathlib import Path

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.delimited import DelimitedTable
from freemind_dagster.ingest.tables.header import Columns
from freemind_dagster.ingest.tables.json_rows import JsonTable
from freemind_dagster.ingest.tables.table import Table, reading
from freemind_dagster.ingest.tables.text import TextFile

_HEAD = 4096
_ZIP, _PARQUET, _GZIP = (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1\x15", b"\x1f\x8b"
_UNPACK = "is a compressed archive. Unpack it, and give the file inside"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old Excel file (.xls), or has a password. Save it as .xlsx with no password",
    b"BZh91AY": _UNPACK,
    b"\x28\xb5\x2f\xfd": _UNPACK,
    b"7z\xbc\xaf": _UNPACK,
    b"Rar!\x1a": _UNPACK,
    b"\xfd7zXZ": _UNPACK,
    b"%PDF-": "is a PDF document. Give a CSV, xlsx or JSON file",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r"<(!doctype|html|\?xml|table)", re.IGNORECASE)
# A title such as "[Export]" opens no JSON.
_JSON = re.compile(r"""\[\s*([\[\]{]|\Z|null\s*,)|\{\s*(["}]|\Z)""")
# An object that goes on under its first line, indented, is not one of JSON Lines.
_JSON_LINE = re.compile(r"\{[ \t]*\S(?![^\r\n]*[\[{,]\r?\n[ \t]+[^\s])")
_VARIABLE = re.compile(r"((?:window\.YTD|Grailbird\.data)\.[\w.]+)\s*=")


def open_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    name: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The table whose header has the `required` columns. Raises InputError, now or while the rows are read.

    These and the `optional` ones are recognised whatever their case, accents and spaces, and come under the names
    given here. With an `encoding`, none is detected, and a row that can't be decoded is rejected alone.
    """
    return table_of(path, Columns(name or str(path), required, optional), encoding)


def table_of(path: Path, columns: Columns, encoding: str | None) -> Table:
    name = columns.file_name
    with reading(name):
        head = _head(path, name)
        if head.startswith(_ZIP):
            from freemind_dagster.ingest.tables.xlsx import XlsxTable

            return XlsxTable(path, columns)
        if head.startswith(_PARQUET):
            from freemind_dagster.ingest.tables.parquet import ParquetTable

            return ParquetTable(path, columns)
        if packed := head.startswith(_GZIP):
            head = _unpacked_head(path, name)
        for signature, explanation in _OTHER_FORMATS.items():
            if head.startswith(signature):
                raise Refused(f"{name} {explanation}.")
        table = _text_table(TextFile(path, name, encoding, packed=packed), columns)
        table.compression = "gzip" if packed else None
        return table


def _unpacked_head(path: Path, name: str) -> bytes:
    """The whole file is unpacked once and dropped, so that no later pass meets a fault."""
    size = path.stat().st_size
    try:
        with gzip.open(path) as file:
            head = file.read(_HEAD)
            limits.check_unpacked(name, size, file.seek(limits.most_unpacked(size) + 1))
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Refused(f"{name} is a damaged or incomplete gzip file ({error}). Copy it again.", "damaged") from error
    if head.startswith((*_ZIP, _PARQUET, _GZIP)):
        raise Refused(f"{name} {_UNPACK}.")
    return head


def _head(path: Path, name: str) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise Refused(f"{name} is {kind}, not a file. Give the path of a file.", "missing")
    if status.st_size > limits.FILE_BYTES:
        raise limits.file_too_large(name)
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if head.startswith(bytes(8)):
        raise _binary(name)
    return head


def _binary(name: str) -> Refused:
    return Refused(f"{name} is a binary file, not a table. Give a CSV, xlsx or JSON file.")


def _text_table(text: TextFile, columns: Columns) -> Table:
    name = columns.file_name
    start = ""
    for piece in text.lines(_HEAD, checked=False):
        start = (start + piece).lstrip()
        if len(start) >= _HEAD:
            break
    if _MARKUP.match(start):
        raise Refused(f"{name} is an HTML or XML page. Export it again as CSV or JSON.")
    if start.startswith(("```", "//")) and _JSON.match(start.partition("\n")[2].lstrip()):
        raise Refused(f"{name} has a comment or a code fence around its JSON. Remove it.")
    if text.guessed:
        loss = ", which can't hold emoji: any `?` may have been one" if text.is_8_bit else ""
        columns.notes.add(f"The encoding was guessed to be {text.encoding}{loss}")
    if variable := _VARIABLE.match(start):
        return JsonTable(text, columns, by_line=False, variable=variable[1])
    if _JSON.match(start):
        return JsonTable(text, columns, by_line=_JSON_LINE.match(start) is not None)
    try:
        return DelimitedTable(text, columns)
    except InputError:
        if len(_CONTROL.findall(start)) > len(start) / 50:
            raise _binary(name) from None
        raise
