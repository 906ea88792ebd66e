"""Each import's stored rows, and making them again from its copy when they are missing or damaged."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest import Export, ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import version_1_text
from freemind_dagster.storage import parsed_rows, sources
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import imports
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.warehouse import staging
from freemind_dagster.storage.warehouse.database import WarehouseDamaged
from freemind_dagster.storage.warehouse.wide_rows import VECTOR_ROWS

# 200 characters, less a line end.
_CUT_CHARS = 198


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


def require_all(home: Home, entries: Iterable[Import], say: Say) -> list[tuple[Import, Path]]:
    """One error names every source that is lost."""
    checked, lost = [], []
    for entry in entries:
        try:
            checked.append((entry, require(home, entry, say)))
        except SourceLost as error:
            lost.append(str(error))
    if lost:
        raise FreeMindError("\n".join(lost))
    return checked


def of_every_source(home: Home, say: Say) -> tuple[dict[str, Path], list[str]]:
    """The checked rows of each, by its hash, and the withdrawn ones that are damaged.

    An import that was cut short may have left rows that the journal doesn't name.
    """
    entries = imports.latest_of_each_file(home.journal)
    checked, damaged = require_all(home, (entry for entry in entries if not entry.withdrawn), say), []
    for entry in entries:
        if entry.withdrawn and not sources.is_gone(home, entry.sha256):
            try:
                checked.append((entry, require(home, entry, say)))
            except SourceLost:
                damaged.append(entry.sha256)
    for entry, rows in checked:
        _complete_rejected(home, entry, rows)
    strays = {one: sources.rows_of(home, one) for one in sources.every(home) - {entry.sha256 for entry in entries}}
    readable = {one: rows for one, rows in strays.items() if parsed_rows.is_whole(rows)}
    return {entry.sha256: rows for entry, rows in checked} | readable, damaged


def _complete_rejected(home: Home, entry: Import, rows: Path) -> None:
    """Earlier releases stored only the start of a long rejected row, which may not say whose it is."""
    import pyarrow as pa

    def is_cut(batch: "pa.RecordBatch") -> bool:
        found = batch.select(["content", "full_text"]).filter(batch["reason"].is_valid()).to_pylist()
        return any(row["full_text"] is None and len(row["content"]) >= _CUT_CHARS for row in found)

    if not entry.report["rejected"] or not any(map(is_cut, parsed_rows.read_batches(rows, VECTOR_ROWS))):
        return
    if sources.is_redacted(home, entry.sha256) or not (copy := sources.whole_copy(home, entry.sha256)):
        return
    whole: dict[int, str | None] = {}
    with suppress(InputError):
        for row in _as_imported(home, entry, copy).rows():
            if isinstance(row, RejectedRow):
                whole[row.line] = vars(row).get("full_text", row.content)

    def completed(batch: "pa.RecordBatch") -> "pa.RecordBatch":
        found = batch.select(["full_text", "line"]).to_pylist()
        texts = [whole.get(row["line"]) if row["full_text"] is None else row["full_text"] for row in found]
        return batch.set_column(batch.schema.get_field_index("full_text"), "full_text", pa.array(texts, pa.string()))

    draft = home.scratch / "completed.parquet"
    parsed_rows.write(draft, map(completed, parsed_rows.read_batches(rows, VECTOR_ROWS)))
    sources.keep_rows(home, entry.sha256, draft)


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
    if "collector" in entry.report:
        return export(copy)
    export = partial(export, repairs=False)  # an earlier release imported it
    if not (encoding := entry.report["encoding"]):
        return export(copy)
    decoded = home.scratch / "decoded"
    with decoded.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.writelines(version_1_text.lines(copy, encoding))
    return export(decoded, encoding="utf-8")
