"""Bringing the warehouse level with the journal and the settings. Each function needs the home's lock."""

from contextlib import suppress

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.pipeline.lifecycle import importing, stored_rows
from freemind_dagster.pipeline.lifecycle.changed_days import note_changes
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.warehouse import meta, staging
from freemind_dagster.storage.warehouse.database import WarehouseDamaged


def is_behind(home: Home) -> bool:
    """Whether there are imports to load or to take out, or people to erase. This one needs no lock."""
    if not home.exists():
        return False
    if not home.warehouse.is_current() or forgotten.erasure_is_pending(home.journal):
        return True
    with home.warehouse.read() as db:
        loaded = set(staging.loaded_imports(db))
    return loaded != {entry.id for entry in imports.active(home.journal)}


def catch_up(home: Home, settings: Settings, say: Say) -> None:
    """Finish whatever a crash, a withdrawal or a deleted warehouse left undone."""
    _require_journal_of(home)
    entries = {entry.id: entry for entry in imports.every(home.journal)}
    home.warehouse.upgrade()
    stored_rows.migrate(home, say)
    with home.warehouse.read() as db:
        loaded = staging.loaded_imports(db)
        reloading = meta.read(db, "reloading")
    if reloading or any(entries[number].withdrawn for number in loaded):
        reload(home, say)
    else:
        for entry in entries.values():
            if not entry.withdrawn and entry.id not in loaded:
                importing.load_again(home, entry, stored_rows.require(home, entry, say), say)
    note_changes(home, settings)


def _require_journal_of(home: Home) -> None:
    """The warehouse follows the journal, so a lost journal must not be taken for an empty one."""
    if not home.warehouse.version():
        return
    with home.warehouse.read() as db:
        loaded = {(number, row["sha256"]) for number, row in staging.loaded_imports(db).items()}
    if not loaded <= {(entry.id, entry.sha256) for entry in imports.every(home.journal)}:
        raise FreeMindError(
            f"The journal {home.journal.path} lacks imports that the warehouse holds: it was deleted, or replaced by "
            "an older one. Restore it from a backup. Nothing was changed."
        )


def reload(home: Home, say: Say) -> None:
    """Load every import again, since taking one out can change any duplicate or context. Labels are kept."""
    checked = [(entry, stored_rows.require(home, entry, say)) for entry in imports.active(home.journal)]
    with home.warehouse.write() as db:
        staging.unload(db)
        meta.write(db, "reloading", "true")
    for entry, rows in checked:
        importing.load_again(home, entry, rows, say)
    with home.warehouse.write() as db:
        staging.drop_orphan_labels(db)
        meta.write(db, "reloading", None)


def discard_warehouse(home: Home, say: Say) -> None:
    """Delete the warehouse, once it is certain that the sources can fill another."""
    if not home.journal.path.exists():
        raise FreeMindError(f"The journal {home.journal.path} is missing. Restore it from a backup to rebuild.")
    for entry in imports.active(home.journal):
        stored_rows.require(home, entry, say)
    with suppress(WarehouseDamaged):
        _require_journal_of(home)  # also refuses a newer release's file
    home.warehouse.delete()
