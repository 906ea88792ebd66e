"""A table as a CSV, xlsx, Parquet or JSON Lines file."""

import csv
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.exports import xlsx
from freemind_dagster.storage import files

FORMATS = ("csv", "xlsx", "parquet", "jsonl")

# Some spreadsheets trim a cell before they look at it, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# Valid inside a JSON string, but a line end to many readers.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}

Rows = Iterator[tuple[Any, ...]]


def require_writable(path: Path) -> None:
    if path.suffix.lower().removeprefix(".") not in FORMATS:
        raise InputError(f"{path}: the name must end in {', '.join(f'.{known}' for known in FORMATS)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} can't be written: give a file's name, in a folder that exists.")


def write(
    path: Path, stage: Callable[[Path], int], *, verbatim: bool, for_excel: bool, nested: Sequence[str] = ()
) -> int:
    """Write the file that the suffix names, whole or not at all, and return its number of rows.

    `stage` writes the rows as Parquet and counts them, so that their source is free again while a slower format is
    written. The `nested` columns hold JSON.
    """
    require_writable(path)
    kind = path.suffix.lower().removeprefix(".")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".freemind-") as folder:
            staged, draft = Path(folder, "rows.parquet"), Path(folder, f"rows.{kind}")
            count = stage(staged)
            if kind == "csv":
                _write_csv(draft, *_read(staged), verbatim=verbatim, for_excel=for_excel)
            elif kind == "xlsx":
                xlsx.write(draft, *_read(staged), count=count)
            elif kind == "jsonl":
                _write_json_lines(draft, *_read(staged), nested)
            files.move(draft, path)
    except OSError as error:
        raise files.disk_error(path, error.strerror or str(error)) from error
    return count


def _read(path: Path) -> tuple[list[str], Rows]:
    import pyarrow.parquet as pq

    def rows() -> Rows:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(5_000):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return pq.read_schema(path).names, rows()


def _write_csv(path: Path, names: list[str], rows: Rows, *, verbatim: bool, for_excel: bool) -> None:
    """A byte order mark, semicolons and decimal commas are what a French Excel expects."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if not verbatim and _FORMULA.match(value) else value
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float) and for_excel and not verbatim:
            return f"{value:.4f}".replace(".", ",")
        if isinstance(value, list):
            return ",".join(value)
        return value.isoformat(" ") if isinstance(value, datetime) else value

    with path.open("w", encoding="utf-8-sig" if for_excel else "utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=";" if for_excel else ",", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(cell, names))
        writer.writerows(map(cell, row) for row in rows)


def _write_json_lines(path: Path, names: list[str], rows: Rows, nested: Sequence[str]) -> None:
    def iso(value: date) -> str:
        return value.isoformat()

    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            record = dict(zip(names, row, strict=True))
            record |= {name: json.loads(record[name] or "null") for name in nested}
            file.write(json.dumps(record, ensure_ascii=False, default=iso).translate(_LINE_ENDS) + "\n")
