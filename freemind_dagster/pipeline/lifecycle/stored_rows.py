"""Each import's stored rows, and making them again from its copy when they are missing or damaged."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.ingest import Export, ReadOptions
from freemind_dagster.pipeline.lifecycle import version_1_text
from freemind_dagster.storage import parsed_rows, sources
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import imports
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.warehouse import staging
from freemind_dagster.storage.warehouse.database import WarehouseDamaged


def migrate(home: Home, say: Say) -> None:
    """A home of format version 1 has only the copies. One that is lost stops only the work that needs it."""
    for entry in imports.latest_of_each_file(home.journal):
        if not sources.rows_of(home, entry.sha256).exists():
            with suppress(SourceLost):
                _read_copy(home, entry, say)


def require(home: Home, entry: Import, say: Say) -> Path:
    """The import's rows, checked from end to end."""
    rows = sources.rows_of(home, entry.sha256)
    if not parsed_rows.is_whole(rows):
        _read_copy(home, entry, say)
    return rows


class SourceLost(FreeMindError):
    def __init__(self, entry: Import, cause: str) -> None:
        super().__init__(f"{cause}, or give the import up with `freemind sources withdraw {entry.id}`.")


def _read_copy(home: Home, entry: Import, say: Say) -> None:
    (path, redacted), named = home.source_files(entry.sha256), f"import {entry.id} ({entry.name})"
    if redacted.exists():
        raise SourceLost(entry, f"{redacted}, the source of {named}, is damaged. Restore it from a backup")
    if not sources.whole_copy(home, entry.sha256):
        raise SourceLost(entry, f"{path}, the copy of {named}, is missing or damaged. Copy the original file there")
    say(f"Reading {named} from its copy, to keep its rows")
    rows = home.scratch / "read-again.parquet"
    try:
        export = _as_imported(home, entry, path)
        parsed_rows.write(rows, export.batches())
        if (export.report.rows, export.report.rejected) != (entry.report["rows"], entry.report["rejected"]):
            raise InputError("it no longer gives the rows that were imported.")
    except InputError as error:
        if not _from_warehouse(home, entry, rows):
            cause = f"The copy of {named} can't be used: {error} Restore {home.sources} from a backup"
            raise SourceLost(entry, cause) from error
    sources.keep_rows(home, entry.sha256, rows)


def _from_warehouse(home: Home, entry: Import, rows: Path) -> bool:
    """Second best, for a file that today's reader takes otherwise: the tables may be what needs rebuilding."""
    with suppress(WarehouseDamaged):
        if home.warehouse.version():
            with home.warehouse.read() as db:
                held = staging.loaded_imports(db).get(entry.id, {})
                if (held.get("sha256"), held.get("tweets")) == (entry.sha256, entry.report["rows"]):
                    parsed_rows.write(rows, staging.rows_of_import(db, entry.id))
                    return True
    return False


def _as_imported(home: Home, entry: Import, copy: Path) -> Export:
    def earlier_ids() -> Iterator[str]:
        for other in imports.active(home.journal):
            if other.id < entry.id and (rows := sources.rows_of(home, other.sha256)).exists():
                yield from parsed_rows.ids(rows)

    export = partial(Export, options=ReadOptions(**entry.options), name=entry.name, known_ids=earlier_ids)
    if not (encoding := entry.report["encoding"]):
        return export(copy)
    decoded = home.scratch / "decoded"
    with decoded.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.writelines(version_1_text.lines(copy, encoding))
    return export(decoded, encoding="utf-8")
