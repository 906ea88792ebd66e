"""Tells a file's container from its content."""

import re
import stat
from collections.abc import Sequence
from pathlib import Path

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.tables.delimited import DelimitedTable
from freemind_dagster.ingest.tables.header import Columns
from freemind_dagster.ingest.tables.json_rows import JsonTable
from freemind_dagster.ingest.tables.table import Table, reading
from freemind_dagster.ingest.tables.text import TextFile

_HEAD = 4096
_UNPACK = "is a compressed archive. Unpack it, and give the file inside"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old Excel file (.xls), or has a password. Save it as .xlsx with no password",
    b"\x1f\x8b": _UNPACK,
    b"7z\xbc\xaf": _UNPACK,
    b"Rar!\x1a": _UNPACK,
    b"\xfd7zXZ": _UNPACK,
    b"%PDF-": "is a PDF document. Give a CSV, xlsx or JSON file",
    b"PAR1\x15": "is a Parquet file. Give a CSV, xlsx or JSON file",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r"<(!doctype|html|\?xml|table)", re.IGNORECASE)
# A title such as "[Export]" opens no JSON.
_JSON = re.compile(r"""\[\s*([\[\]{]|\Z|null\s*,)|\{\s*(["}]|\Z)""")
_JSON_LINE = re.compile(r"\{[ \t]*[^\s]")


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
    name = name or str(path)
    columns = Columns(name, required, optional)
    with reading(name):
        head = _head(path, name)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            from freemind_dagster.ingest.tables.xlsx import XlsxTable

            return XlsxTable(path, columns)
        for signature, explanation in _OTHER_FORMATS.items():
            if head.startswith(signature):
                raise InputError(f"{name} {explanation}.")
        return _text_table(TextFile(path, name, encoding), columns)


def _head(path: Path, name: str) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise InputError(f"{name} is {kind}, not a file. Give the path of a file.")
    if status.st_size > limits.FILE_BYTES:
        raise limits.file_too_large(name)
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if head.startswith(bytes(8)):
        raise _binary(name)
    return head


def _binary(name: str) -> InputError:
    return InputError(f"{name} is a binary file, not a table. Give a CSV, xlsx or JSON file.")


def _text_table(text: TextFile, columns: Columns) -> Table:
    name = columns.file_name
    start = ""
    for piece in text.lines(_HEAD, checked=False):
        start = (start + piece).lstrip()
        if len(start) >= _HEAD:
            break
    if _MARKUP.match(start):
        raise InputError(f"{name} is an HTML or XML page. Export it again as CSV or JSON.")
    if start.startswith(("```", "//")) and _JSON.match(start.partition("\n")[2].lstrip()):
        raise InputError(f"{name} has a comment or a code fence around its JSON. Remove it.")
    if text.guessed:
        loss = ", which can't hold emoji: any `?` may have been one" if text.is_8_bit else ""
        columns.notes.add(f"The encoding was guessed to be {text.encoding}{loss}")
    if _JSON.match(start):
        return JsonTable(text, columns, by_line=_JSON_LINE.match(start) is not None)
    try:
        return DelimitedTable(text, columns)
    except InputError:
        if len(_CONTROL.findall(start)) > len(start) / 50:
            raise _binary(name) from None
        raise
