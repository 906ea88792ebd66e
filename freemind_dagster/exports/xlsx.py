"""A one-sheet workbook, written a row at a time. What a sheet can't hold is refused, where XlsxWriter would cut it."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import DAY_ZONE

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767

_TEXT, _MOMENT, _DAY = 49, 22, 14  # Excel's own formats, which it shows in the reader's language
# What XML can't hold is written `_x0001_`, so the start of a text that already looks like that is escaped too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write(path: Path, names: list[str], rows: Iterable[Sequence[Any]], *, count: int) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if count > MAX_ROWS:
        raise InputError(f"A sheet holds {MAX_ROWS:,} tweets, not {count:,}. Filter them, or export as .csv.")
    if len(names) > MAX_COLUMNS:
        raise InputError(f"A sheet holds {MAX_COLUMNS:,} columns, not {len(names):,}. Export as .csv.")
    try:
        # The rows wait beside the file, as the system's temporary folder is often small.
        with (
            tempfile.TemporaryDirectory(dir=path.parent, prefix=".freemind-") as scratch,
            Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
        ):
            _fill(book, names, rows, count)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _fill(book: Any, names: list[str], rows: Iterable[Sequence[Any]], count: int) -> None:
    sheet = book.add_worksheet("tweets", _exact_sheet())
    text, moment, day = (book.add_format({"num_format": code}) for code in (_TEXT, _MOMENT, _DAY))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, count, len(names) - 1)
    header = book.add_format({"num_format": _TEXT, "bold": True})
    for column, name in enumerate(names):
        sheet.set_column(column, column, 90 if name == "full_text" else 21)
        if _is_too_long(name):
            raise _too_long(f"The name of column {column + 1}")
        sheet.write_string(0, column, name, header)
    # Never `sheet.write`, which makes a formula or a link of a text that looks like one.
    for line, row in enumerate(rows, 1):
        for column, (name, given) in enumerate(zip(names, row, strict=True)):
            value = ",".join(given) if isinstance(given, list) else given
            if isinstance(value, str):
                if _is_too_long(value):
                    where = f"tweet {row[names.index('id')]}" if "id" in names else f"row {line:,}"
                    raise _too_long(f"The {name} of {where}")
                sheet.write_string(line, column, value, text)
            elif isinstance(value, bool):
                sheet.write_boolean(line, column, value)
            elif isinstance(value, datetime):
                local = value.astimezone(DAY_ZONE).replace(tzinfo=None, microsecond=0)
                sheet.write_datetime(line, column, local, moment)
            elif isinstance(value, date):
                sheet.write_datetime(line, column, value, day)
            elif value is not None:
                sheet.write_number(line, column, value)


def _exact_sheet() -> type:
    """XlsxWriter's escapes change some texts, and it has no option for them. A property test holds these two."""
    from xlsxwriter.worksheet import Worksheet

    class ExactSheet(Worksheet):  # type: ignore[misc]
        @staticmethod
        def _escape_control_characters(data: str) -> str:
            """With its own, `_x0041_x0042_` is read back as `_x0041B`."""
            return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", data)

        def _escape_data(self, data: str) -> str:
            """It would write a carriage return as `_x000D_`, which openpyxl and pandas show as it is."""
            return str(super()._escape_data(data)).replace("\r", "&#13;")

    return ExactSheet


def _is_too_long(text: str) -> bool:
    """Excel counts an emoji as two characters."""
    return len(text) > MAX_CHARACTERS // 2 and len(text.encode("utf-16-le")) // 2 > MAX_CHARACTERS


def _too_long(what: str) -> InputError:
    return InputError(
        f"{what} is over the {MAX_CHARACTERS:,} characters that a cell holds. Export as .csv, .parquet or .jsonl."
    )
