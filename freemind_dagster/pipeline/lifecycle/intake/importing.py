"""From a user's file to the home: its copy and its rows in the sources, an entry in the journal, rows staged."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from freemind_dagster.domain.progress import Progress, Say, counted
from freemind_dagster.domain.tweet import RejectedRow, Tweet
from freemind_dagster.ingest import ColumnsNeeded, Export, ReadOptions, ReadReport
from freemind_dagster.settings import Settings
from freemind_dagster.storage import files, parsed_rows, sources
from freemind_dagster.storage.erasure import redaction
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.parsed_rows import Parsed
from freemind_dagster.storage.warehouse import staging

_CHOICES = ("columns", "author")


@dataclass(frozen=True)
class Reading:
    """A file that has been read to its end, in the scratch folder. Nothing of it is stored yet."""

    name: str
    sha256: str
    options: ReadOptions
    report: ReadReport
    copy: Path
    rows: Path
    redacted: bool
    """Whether the file holds something that is forgotten, which `rows` lacks."""


def read_options(settings: Settings) -> ReadOptions:
    return ReadOptions(timezone=settings.timezone, date_order=settings.date_order)


def printable(path: Path | str) -> str:
    """A file's name may hold bytes that are no text, and that neither database would take."""
    return str(path).encode(errors="replace").decode()


def import_files(home: Home, paths: Sequence[Path], options: ReadOptions, say: Say) -> list[Import]:
    """All or nothing: one file that is refused keeps the others out."""
    readings: dict[str, Reading] = {}
    for path in paths:
        if reading := read_file(home, path, options, say):
            readings.setdefault(reading.sha256, reading)
    return [store(home, reading) for reading in readings.values()]


def check_file(path: Path, options: ReadOptions) -> None:
    """Read up to the first tweet, which is enough to refuse most wrong files."""
    export = Export(path, options, name=printable(path))
    if not any(isinstance(row, Tweet) for row in export.rows()):
        export.require_rows()


def read_file(home: Home, path: Path, options: ReadOptions, say: Say, *, needs_rows: bool = True) -> Reading | None:
    """None when the file has nothing to add. With `needs_rows`, one whose rows are all rejected is refused."""
    name = printable(path)
    # This refuses what is missing, unreadable or too large before it is copied, and finds an archive's owner beside it.
    with suppress(ColumnsNeeded):  # an earlier import of the file may have settled them
        options = Export(path, options, name=name).options
    # Everything is read from the copy, so the stored bytes are the ones that gave the rows.
    copy = home.scratch / "incoming"
    shutil.copyfile(path, copy)
    sha256 = files.sha256(copy)
    if earlier := next((entry for entry in imports.active(home.journal) if entry.sha256 == sha256), None):
        say(f"{name}: already imported (import {earlier.id}).")
        if any(getattr(options, key) and getattr(options, key) != earlier.options.get(key) for key in _CHOICES):
            say(f"Warning: it was read otherwise. To read it again, first `freemind sources withdraw {earlier.id}`.")
        return None
    copy = copy.replace(home.scratch / sha256)
    rows = copy.with_suffix(".parquet")
    export = Export(copy, options, name=name, known_ids=lambda: _known_ids(home))
    say(f"Reading {name}")
    write_rows(export.batches(), rows, say)
    if needs_rows:
        export.require_rows()
    left_out = redaction.redact(forgotten.load(home.journal), rows)
    report = export.report
    for warning in report.warnings:
        say(f"Warning: {warning}")
    if left_out:
        report.warnings.clear()  # they can quote what is forgotten
    if left_out.rows:
        say(f"{name}: {counted(left_out.rows, 'row')} left out, as `forget` or retention_days asked.")
    if not report.rows and not report.rejected:
        say(f"{name}: no tweets.")
        return None
    return Reading(printable(path.name), sha256, options, report, copy, rows, bool(left_out))


def store(home: Home, reading: Reading) -> Import:
    """In this order, a crash at any point leaves either no import or one that the next run can finish."""
    if reading.redacted:
        sources.keep_redacted(home, reading.sha256, reading.rows)
    else:
        sources.keep_copy(home, reading.sha256, reading.copy)
        sources.keep_rows(home, reading.sha256, reading.rows)
    entry = imports.add(
        home.journal, reading.sha256, reading.name, reading.options.model_dump(), reading.report.model_dump()
    )
    with home.warehouse.write() as db:
        staging.stage(db, entry, sources.rows_of(home, entry.sha256))
    return entry


def load_again(home: Home, entry: Import, rows: Path, say: Say) -> None:
    """Stage the stored rows of an import that the journal has and the warehouse lacks."""
    say(f"Loading import {entry.id} ({entry.name}) from the sources")
    if not sources.is_redacted(home, entry.sha256) and not sources.whole_copy(home, entry.sha256):
        say(f"Warning: the copy of import {entry.id} ({entry.name}) is missing or damaged. Its rows are whole.")
    if to_forget := forgotten.load(home.journal):  # a source from a backup may hold forgotten rows again
        rows = shutil.copyfile(rows, home.scratch / "again.parquet")
        redaction.redact(to_forget, rows)
    with home.warehouse.write() as db:
        staging.stage(db, entry, rows)


def write_rows(rows: Iterable[Parsed], target: Path, say: Say) -> None:
    progress = Progress(say, "rows read")

    def counted_rows() -> Iterator[Parsed]:
        for row in rows:
            progress.advance(1 if isinstance(row, Tweet | RejectedRow) else len(row))
            yield row

    parsed_rows.write(target, counted_rows())


def _known_ids(home: Home) -> Iterator[str]:
    with home.warehouse.read() as db:
        yield from staging.known_ids(db)
