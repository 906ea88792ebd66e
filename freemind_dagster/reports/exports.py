"""The labelled tweets as a CSV, xlsx, Parquet or JSON Lines file."""

import csv
import json
import re
import tempfile
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.reports import exports_xlsx
from freemind_dagster.storage import files, live
from freemind_dagster.storage.filters import Filters
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.tables import ENRICHED

FORMATS = ("csv", "xlsx", "parquet", "jsonl")

# Some spreadsheets trim a cell before they look at it, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# Valid inside a JSON string, but a line end to many readers.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_NESTED = [column.name for column in ENRICHED.columns if column.type == "JSON" and column.name != "extra"]

Rows = Iterator[tuple[Any, ...]]


def export_tweets(
    home: Home, path: Path, filters: Filters | None = None, *, verbatim: bool = False, for_excel: bool = True
) -> int:
    """Write the file that the suffix names, whole or not at all, and return its number of tweets.

    The caller must not have the warehouse open for writing.
    """
    from freemind_dagster.storage.exporting import write_parquet

    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: the name must end in {', '.join(f'.{known}' for known in FORMATS)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} can't be written: give a file's name, in a folder that exists.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".freemind-") as folder:
            # Parquet first, so that the warehouse is free again while a slower format is written.
            staged, draft = Path(folder, "tweets.parquet"), Path(folder, f"tweets.{kind}")
            with live.read(home) as db:
                count = write_parquet(db, filters or Filters(), staged)
            if kind == "csv":
                _write_csv(draft, *_read(staged), verbatim=verbatim, for_excel=for_excel)
            elif kind == "xlsx":
                exports_xlsx.write(draft, *_read(staged), count=count)
            elif kind == "jsonl":
                _write_json_lines(draft, *_read(staged))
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


def _write_json_lines(path: Path, names: list[str], rows: Rows) -> None:
    def iso(value: date) -> str:
        return value.isoformat()

    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            tweet = dict(zip(names, row, strict=True))
            tweet |= {name: json.loads(tweet[name] or "null") for name in _NESTED}
            file.write(json.dumps(tweet, ensure_ascii=False, default=iso).translate(_LINE_ENDS) + "\n")
