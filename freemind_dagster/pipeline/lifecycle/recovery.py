"""Bringing the warehouse level with the journal and the settings. Each function needs the home's lock."""

from contextlib import suppress
from dataclasses import replace

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.pipeline.lifecycle import declaring, older_journal
from freemind_dagster.pipeline.lifecycle.changed_days import note_changes
from freemind_dagster.pipeline.lifecycle.feed import pages
from freemind_dagster.pipeline.lifecycle.intake import importing, stored_rows
from freemind_dagster.settings import Settings
from freemind_dagster.storage import files
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.warehouse import changes, meta, refilling, staging
from freemind_dagster.storage.warehouse.database import WarehouseDamaged


def is_behind(home: Home) -> bool:
    """Whether there are imports to load or to take out, or tweets to erase. This one needs no lock."""
    if not home.exists():
        return False
    if not home.warehouse.is_current() or forgotten.erasure_is_pending(home.journal):
        return True
    with home.warehouse.read() as db:
        loaded = set(staging.loaded_imports(db))
    return loaded != {entry.id for entry in imports.active(home.journal)}


def unfinished(home: Home) -> str | None:
    """Long work that is under way or was cut short, and what finishes it. This one needs no lock."""
    if home.rebuild_is_unfinished():
        return "A rebuild is unfinished, so the earlier warehouse is in use. `freemind rebuild` starts it again."
    if home.journal.path.exists() and forgotten.erasure_is_pending(home.journal):
        return "An erasure is unfinished. `freemind run` finishes it."
    return None


def catch_up(home: Home, settings: Settings, say: Say) -> None:
    """Finish whatever a crash, a withdrawal or a deleted warehouse left undone."""
    older_journal.refuse(home)
    is_lost = not home.warehouse.exists() and bool(imports.active(home.journal))
    home.warehouse.upgrade()
    if is_lost:
        with home.warehouse.write() as db:
            refilling.begin(db)
    if not home.draft and home.rebuild_is_unfinished():
        say("Warning: a rebuild was cut short. Its work is dropped, and the earlier warehouse stays in use.")
        with home.warehouse.write() as db:
            changes.mark_unpublished(db)  # the published file may be the draft's
        replace(home, draft=True).warehouse.delete()
    older_journal.repair(home, say)
    older_journal.note(home)
    entries = {entry.id: entry for entry in imports.every(home.journal)}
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
    pages.tidy(home)
    declaring.follow(home, settings, say)
    note_changes(home, settings)


def reload(home: Home, say: Say) -> None:
    """Load every import again, since taking one out can change any duplicate or context. Labels are kept."""
    checked = stored_rows.require_all(home, imports.active(home.journal), say)
    with home.warehouse.write() as db:
        staging.unload(db)
        refilling.begin(db)
        meta.write(db, "reloading", "true")
    for entry, rows in checked:
        importing.load_again(home, entry, rows, say)
    with home.warehouse.write() as db:
        staging.drop_orphan_labels(db)
        meta.write(db, "reloading", None)


def start_draft(home: Home, say: Say) -> None:
    """Make way for a new warehouse beside the one in use, once it is certain that the sources can fill it."""
    in_use = replace(home, draft=False)
    if not home.journal.path.exists():
        raise FreeMindError(f"The journal {home.journal.path} is missing. Restore it from a backup to rebuild.")
    with suppress(WarehouseDamaged):
        older_journal.refuse(in_use)  # also refuses a newer release's file
        if in_use.warehouse.is_current():
            older_journal.repair(in_use, say)
    stored_rows.require_all(in_use, imports.active(home.journal), say)
    if forgotten.erasure_is_pending(home.journal):  # it is finished on the draft, and must leave no copy behind
        in_use.warehouse.delete()
    home.warehouse.delete()


def adopt_draft(home: Home) -> None:
    """Once it is published, and so has passed every check."""
    in_use = replace(home, draft=False).warehouse
    home.warehouse.checkpoint()
    with suppress(WarehouseDamaged):
        if in_use.exists():
            in_use.checkpoint()
    files.wal_of(in_use.path).unlink(missing_ok=True)
    files.move(home.warehouse.path, in_use.path)
