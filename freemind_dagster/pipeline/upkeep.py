"""Bringing the warehouse level with the journal and the settings. Each function needs the home's lock."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline import importing
from freemind_dagster.pipeline.changes import note_changes
from freemind_dagster.pipeline.progress import Say
from freemind_dagster.settings import Settings
from freemind_dagster.storage import changes, imports, meta, publishing, tweets
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.warehouse import WarehouseDamaged


@dataclass(frozen=True)
class Backlog:
    known_days: list[date]
    changed_days: list[date]
    unpublished: bool


def backlog(home: Home) -> Backlog:
    """What there is to do, as far as the warehouse knows. This one needs no lock."""
    if not home.warehouse.is_current():
        return Backlog([], [], unpublished=False)
    with home.warehouse.read() as db:
        known, changed, unpublished = changes.known_days(db), changes.changed_days(db), changes.is_unpublished(db)
    return Backlog(known, changed, unpublished or (bool(known) and not publishing.is_readable(home)))


def is_behind(home: Home) -> bool:
    """Whether `catch_up` has imports to load or to take out. This one needs no lock."""
    if not home.exists():
        return False
    if not home.warehouse.is_current():
        return True
    with home.warehouse.read() as db:
        loaded = set(tweets.loaded_imports(db))
    return loaded != {entry.id for entry in imports.active(home.journal)}


def catch_up(home: Home, settings: Settings, say: Say) -> None:
    """Finish whatever a crash, a withdrawal or a deleted warehouse left undone."""
    _require_journal_of(home)
    entries = {entry.id: entry for entry in imports.every(home.journal)}
    home.warehouse.upgrade()
    with home.warehouse.read() as db:
        loaded = tweets.loaded_imports(db)
        reloading = meta.read(db, "reloading")
    if reloading or any(entries[number].withdrawn for number in loaded):
        reload(home, say)
    else:
        for entry in entries.values():
            if not entry.withdrawn and entry.id not in loaded:
                importing.load_again(home, entry, say)
    note_changes(home, settings)


def _require_journal_of(home: Home) -> None:
    """The warehouse follows the journal, so a lost journal must not be taken for an empty one."""
    if not home.warehouse.version():
        return
    with home.warehouse.read() as db:
        loaded = {(number, row["sha256"]) for number, row in tweets.loaded_imports(db).items()}
    if not loaded <= {(entry.id, entry.sha256) for entry in imports.every(home.journal)}:
        raise FreeMindError(
            f"The journal {home.journal.path} lacks imports that the warehouse holds: it was deleted, or replaced by "
            "an older one. Restore it from a backup. Nothing was changed."
        )


def reload(home: Home, say: Say) -> None:
    """Read every import again, since taking one out can change any duplicate or context. Labels are kept."""
    entries = imports.active(home.journal)
    for entry in entries:
        importing.require_source(home, entry)
    with home.warehouse.write() as db:
        tweets.unload(db)
        meta.write(db, "reloading", "true")
    for entry in entries:
        importing.load_again(home, entry, say)
    with home.warehouse.write() as db:
        tweets.drop_orphan_labels(db)
        meta.write(db, "reloading", None)


def discard_warehouse(home: Home) -> None:
    """Delete the warehouse, once it is certain that the sources can fill another."""
    if not home.journal.path.exists():
        raise FreeMindError(f"The journal {home.journal.path} is missing. Restore it from a backup to rebuild.")
    for entry in imports.active(home.journal):
        importing.require_source(home, entry)
    with suppress(WarehouseDamaged):
        _require_journal_of(home)  # also refuses a newer release's file
    home.warehouse.delete()
