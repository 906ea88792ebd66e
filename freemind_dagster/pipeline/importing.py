"""From a user's file to the home: a copy in the sources, an entry in the journal, rows staged in the warehouse."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.tweet import RejectedRow, Tweet
from freemind_dagster.ingest import Export, ReadOptions, ReadReport
from freemind_dagster.pipeline.progress import Progress, Say, counted
from freemind_dagster.settings import Settings
from freemind_dagster.storage import files, forgotten, imports, parsed, tweets
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.imports import Import
from freemind_dagster.storage.parsed import Parsed


@dataclass(frozen=True)
class Reading:
    """A file that has been read to its end, in the scratch folder. Nothing of it is stored yet."""

    name: str
    sha256: str
    options: ReadOptions
    report: ReadReport
    copy: Path
    rows: Path
    left_out: int
    """Rows by forgotten people."""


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


def read_file(home: Home, path: Path, options: ReadOptions, say: Say) -> Reading | None:
    """None when the file has nothing to add."""
    name = printable(path)
    Export(path, options, name=name)  # refuses what is missing, unreadable or too large before it is copied
    # Everything is read from the copy, so the stored bytes are the ones that gave the rows.
    copy = home.scratch / "incoming"
    shutil.copyfile(path, copy)
    sha256 = files.sha256(copy)
    if earlier := next((entry for entry in imports.active(home.journal) if entry.sha256 == sha256), None):
        say(f"{name}: already imported (import {earlier.id}).")
        return None
    copy = copy.replace(home.scratch / sha256)
    rows = copy.with_suffix(".parquet")
    export = Export(copy, options, name=name, known_ids=lambda: _known_ids(home))
    say(f"Reading {name}")
    left_out = parse(home, _quickest(home, export), rows, say)
    report = export.report
    for warning in report.warnings:
        say(f"Warning: {warning}")
    if left_out:
        say(f"{name}: {counted(left_out, 'row')} left out, by people who are to be forgotten.")
    if not report.rows and not report.rejected:
        say(f"{name}: no tweets.")
        return None
    return Reading(printable(path.name), sha256, options, report, copy, rows, left_out)


def store(home: Home, reading: Reading) -> Import:
    """In this order, a crash at any point leaves either no import or one that the next run can finish."""
    copy, redacted = home.source_files(reading.sha256)
    if reading.left_out:
        files.move(Path(shutil.copyfile(reading.rows, home.scratch / "redacted")), redacted)
    else:
        files.move(reading.copy, copy)
    entry = imports.add(
        home.journal, reading.sha256, reading.name, reading.options.model_dump(), reading.report.model_dump()
    )
    with home.warehouse.write() as db:
        tweets.stage(db, entry, reading.rows)
    return entry


def load_again(home: Home, entry: Import, say: Say) -> None:
    """Stage an import that the journal has and the warehouse lacks."""
    say(f"Reading import {entry.id} ({entry.name}) from the sources")
    rows = home.scratch / "again.parquet"
    parse(home, _source(home, entry, partial(_quickest, home)), rows, say)
    with home.warehouse.write() as db:
        tweets.stage(db, entry, rows)


def require_source(home: Home, entry: Import) -> None:
    copy, redacted = home.source_files(entry.sha256)
    if not redacted.exists() and not (copy.exists() and files.sha256(copy) == entry.sha256):
        raise FreeMindError(
            f"{copy}, the copy of import {entry.id} ({entry.name}), is missing or damaged. Copy the original file "
            f"there, or give the import up with `freemind sources withdraw {entry.id}`."
        )


def source_rows(home: Home, entry: Import) -> Iterator[Tweet | RejectedRow]:
    return _source(home, entry, Export.rows)


def _source(home: Home, entry: Import, read: Callable[[Export], Iterator[Parsed]]) -> Iterator[Parsed]:
    require_source(home, entry)
    copy, redacted = home.source_files(entry.sha256)
    if redacted.exists():
        yield from parsed.read(redacted)
        return
    try:
        options = ReadOptions(**entry.options)
        yield from read(Export(copy, options, name=entry.name, known_ids=lambda: _known_ids(home)))
    except InputError as error:
        raise FreeMindError(f"Import {entry.id} can no longer be read: {error}") from error


def _quickest(home: Home, export: Export) -> Iterator[Parsed]:
    """Forgotten people are recognised row by row."""
    return export.rows() if forgotten.load(home.journal).digests else export.batches()


def parse(home: Home, rows: Iterable[Parsed], target: Path, say: Say) -> int:
    """Write the rows as Parquet, and return how many were left out because their author is to be forgotten."""
    people = forgotten.load(home.journal)
    progress = Progress(say, "rows read")
    left_out = 0

    def kept() -> Iterator[Parsed]:
        nonlocal left_out
        for row in rows:
            progress.advance(1 if isinstance(row, Tweet | RejectedRow) else len(row))
            if isinstance(row, Tweet | RejectedRow) and people.wrote(row):
                left_out += 1
            else:
                yield row

    parsed.write(target, kept())
    return left_out


def _known_ids(home: Home) -> Iterator[str]:
    with home.warehouse.read() as db:
        yield from tweets.known_ids(db)
