"""The inbox. Its files stay where they are; the journal remembers which versions have been read."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox_choices
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import inbox_files
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.journal.inbox_files import InboxFile
from freemind_dagster.storage.queries import copies
from freemind_dagster.storage.warehouse import changes

_QUIET_SECONDS = 2
_UNFINISHED_SUFFIXES = (".part", ".partial", ".crdownload", ".download", ".filepart", ".tmp")
_NOT_THE_USERS = (".", "~$", "Thumbs.db", "desktop.ini")


def new_files(home: Home, options: ReadOptions) -> dict[Path, InboxFile]:
    """The files not read yet in their present state, oldest first."""
    if not home.inbox.is_dir():
        return {}
    found = {
        path: version
        for path in home.inbox.iterdir()
        if not path.name.startswith(_NOT_THE_USERS)
        and path.suffix.lower() not in _UNFINISHED_SUFFIXES
        and (version := _version(path))
    }
    read = inbox_files.inbox_files_read(home.journal, options.model_dump()) if found else set()
    new = [(path, version) for path, version in found.items() if version not in read]
    return dict(sorted(new, key=lambda item: (item[1].modified_ns, item[0])))


def refused(home: Home, options: ReadOptions) -> dict[str, str]:
    """The files that lie in the inbox as they were refused, with the cause. Under other options they are new again."""
    causes = inbox_files.refusals(home.journal) if home.exists() else {}
    if not causes or not home.inbox.is_dir():
        return {}
    present = set(map(_version, home.inbox.iterdir())) - set(new_files(home, options).values())
    return {file.name: cause for file, cause in causes.items() if file in present}


def settled(files: dict[Path, InboxFile]) -> dict[Path, InboxFile]:
    """Those that nobody is still writing. Waits a moment for any that has only just changed."""
    if not files:
        return {}
    youngest = min(abs(time.time() - version.modified_ns / 1e9) for version in files.values())
    time.sleep(max(0.0, _QUIET_SECONDS - youngest))
    writing = _open_for_writing()
    return {
        path: version
        for path, version in files.items()
        if _version(path) == version and str(path.resolve()) not in writing
    }


def import_inbox(home: Home, options: ReadOptions, say: Say) -> list[Import]:
    """A file that is refused, or still being copied, holds up no other."""
    new = new_files(home, options)
    ready = settled(new)
    imported = []
    for path, version in new.items():
        reading = refusal = None
        if path in ready:
            try:
                reading = importing.read_file(home, path, inbox_choices.applied(path, options), say)
            except InputError as error:
                refusal = str(error)
        if path not in ready or _version(path) != version:
            say(f"{version.name} is still being copied into the inbox; a later run will read it.")
            continue
        if refusal:
            say(f"Warning: not imported from the inbox: {refusal}")
            with home.warehouse.write() as db:  # so that there is a run, whose check of the inbox then fails
                if changes.known_days(db):
                    changes.mark_unpublished(db)
        if reading:
            imported.append(entry := importing.store(home, reading))
            with home.warehouse.read() as db:  # a run that Dagster starts prints no summary
                if differing := copies.differing(db, entry.id):
                    say(f"Warning: {entry.name}: copies differ for {differing}")
        inbox_files.note_inbox_file(home.journal, version, options.model_dump(), refusal)
        if not refusal:
            inbox_choices.drop(path)
    return imported


def versions_among(home: Home, paths: Iterable[Path]) -> list[InboxFile]:
    """Those of these files that lie in the inbox."""
    inside = (path for path in paths if path.parent.resolve() == home.inbox.resolve())
    return [version for path in inside if (version := _version(path))]


def note_read(home: Home, versions: Iterable[InboxFile], options: ReadOptions) -> None:
    """For files that were imported by their path, so that the inbox no longer refuses them."""
    for version in versions:
        inbox_files.note_inbox_file(home.journal, version, options.model_dump(), None)


def _version(path: Path) -> InboxFile | None:
    with suppress(OSError):  # it may have just been renamed
        if path.is_file():
            status = path.stat()
            return InboxFile(importing.printable(path.name), status.st_size, status.st_mtime_ns)
    return None


def _open_for_writing() -> set[str]:
    """A stalled copy is quiet too. Only Linux tells in which mode a file is open."""
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"
    }
