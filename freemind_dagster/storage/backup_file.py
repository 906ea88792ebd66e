"""A backup: one ZIP file with all of a home that can't be recomputed, under the same names."""

import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.storage import files, sources
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.warehouse import label_files, meta

_FORMAT = 1
_MANIFEST = "state/freemind-backup.json"
_LABELS = "state/labels"


class Manifest(BaseModel):
    format: int
    made_at: AwareDatetime
    shape: str | None
    """The settings that shaped the tables, as the warehouse records them. They may have come from flags."""


class Overtaken(Exception):
    """An erasure or a merge changed the sources while they were being copied."""


def write(home: Home, target: Path, say: Say) -> None:
    """Takes no lock. `target` is replaced only by a whole backup, which only its owner may read."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".freemind-backup-") as folder:
            snapshot, draft = Home(Path(folder, "home")), Path(folder, "backup.zip")
            _take_snapshot(home, snapshot, say)
            draft.touch(0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                for file in _walk(snapshot.root):
                    archive.write(file, file.relative_to(snapshot.root))
                for file in _stored_files(home, snapshot.journal):
                    archive.write(file, file.relative_to(home.root))
            if forgotten.last_request(home.journal) != forgotten.last_request(snapshot.journal):
                raise Overtaken
            files.move(draft, target)
    except FileNotFoundError as error:
        raise Overtaken from error
    except OSError as error:
        raise FreeMindError(f"No backup was written to {target}: {error}.") from error


def _take_snapshot(home: Home, snapshot: Home, say: Say) -> None:
    """The labels, then the journal, then what it names: each holds all that the one before needs."""
    (snapshot.root / _LABELS).mkdir(parents=True)
    before, shape = forgotten.last_request(home.journal), None
    try:
        if home.warehouse.exists() or home.published.exists():
            with current_tables.read(home) as db:
                shape = meta.read(db, "settings")
                label_files.write(db, snapshot.root / _LABELS)
    except FreeMindError as error:
        say(f"Warning: the backup lacks the built-in labeller's labels, which a run will give again. {error}")
    with home.journal.connect() as journal, closing(sqlite3.connect(snapshot.journal.path)) as copy:
        journal.backup(copy)
    with snapshot.journal.connect() as copy:
        if (fault := copy.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise FreeMindError(f"The journal {home.journal.path} is damaged, so no backup was written: {fault}")
    if forgotten.erasure_is_pending(snapshot.journal) or forgotten.last_request(snapshot.journal) != before:
        raise Overtaken
    manifest = Manifest(format=_FORMAT, made_at=datetime.now(UTC), shape=shape)
    (snapshot.root / _MANIFEST).write_text(manifest.model_dump_json())


def _stored_files(home: Home, journal: Journal) -> Iterator[Path]:
    entries = imports.latest_of_each_file(journal)
    for entry in entries:
        found = sources.files_of(home, entry.sha256)
        if not entry.withdrawn and not sources.can_fill(home, entry.sha256):
            if entry not in imports.active(home.journal) or found != sources.files_of(home, entry.sha256):
                raise Overtaken
            raise FreeMindError(
                f"No backup was written, since it could not be restored: the source of import {entry.id} "
                f"({entry.name}) is missing or damaged in {home.sources}. `freemind rebuild` says what to do."
            )
        yield from found
    # `current` first: the model that it names is then there.
    yield from sorted(_walk(home.models), key=lambda file: file.name != "current")
    # An inbox file that was imported is among the sources. Restored, it would be read again, even if withdrawn.
    imported = {entry.sha256 for entry in entries}
    yield from (file for file in _walk(home.inbox) if files.sha256(file) not in imported)
    yield from _walk(home.root, home.state, home.inbox, home.published, files.wal_of(home.published))


def _walk(root: Path, *left_out: Path) -> Iterator[Path]:
    """Hidden files are passed over: they are drafts, caches or secrets."""

    def wanted(folder: str, name: str) -> bool:
        return not name.startswith(".") and name != "__pycache__" and Path(folder, name) not in left_out

    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        seen.add(Path(folder).resolve())
        folders[:] = sorted(one for one in folders if wanted(folder, one) and Path(folder, one).resolve() not in seen)
        yield from (file for one in sorted(names) if wanted(folder, one) and (file := Path(folder, one)).is_file())


def read_manifest(file: Path) -> Manifest:
    try:
        with zipfile.ZipFile(file) as archive:
            content = json.loads(archive.read(_MANIFEST))
        if content["format"] > _FORMAT:
            raise InputError(f"{file} was written by a newer FreeMind. Upgrade to restore it.")
        return Manifest.model_validate(content)
    except OSError as error:
        raise InputError(f"{file} can't be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, ValidationError):
        raise InputError(f"{file} is not a file from `freemind backup`, or it is cut short.") from None


def unpack(file: Path, home: Home) -> Path:
    """Every member is checked against its checksum. Returns the folder of the labels."""
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(home.root)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"The backup {file} is damaged: {error}. Nothing was restored.") from None
    (home.root / _MANIFEST).unlink()
    if not home.journal.path.exists():
        raise InputError(f"The backup {file} has no journal. Nothing was restored.")
    return home.root / _LABELS


def move_in(unpacked: Home, home: Home) -> None:
    """The databases come last: until then the home counts as empty, and the restore can be started again."""
    shutil.rmtree(unpacked.root / _LABELS, ignore_errors=True)
    unpacked.warehouse.checkpoint()
    stored = [*_walk(unpacked.root, unpacked.state), *_walk(unpacked.sources), *_walk(unpacked.models)]
    places = {file: home.root / file.relative_to(unpacked.root) for file in stored}
    for file, place in places.items():
        if place.exists() and not (place.is_file() and files.sha256(place) == files.sha256(file)):
            raise InputError(f"{place} exists, and the backup has another. Move it away. Nothing was restored.")
    places |= {unpacked.journal.path: home.journal.path, unpacked.warehouse.path: home.warehouse.path}
    for file, place in places.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        files.move(file, place)
