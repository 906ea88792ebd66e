"""Which days a run has to work on."""

import json
from dataclasses import dataclass
from datetime import date

from freemind_dagster.domain import flags
from freemind_dagster.domain.brief import digest
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import brief_records, case_actions, imports, reviews, runs
from freemind_dagster.storage.warehouse import changes, journal_copies, meta
from freemind_dagster.storage.warehouse.cases import copies
from freemind_dagster.storage.warehouse.publication import publishing


@dataclass(frozen=True)
class Backlog:
    known_days: list[date]
    changed_days: list[date]
    unpublished: bool
    unreported_days: frozenset[date] = frozenset()

    @property
    def has_work(self) -> bool:
        return bool(self.changed_days) or self.unpublished


def backlog(home: Home) -> Backlog:
    """What there is to do, as far as the warehouse knows. This one needs no lock."""
    if not home.warehouse.is_current():
        return Backlog([], [], unpublished=False)
    with home.warehouse.read() as db:
        known, changed, unpublished = changes.known_days(db), changes.changed_days(db), changes.is_unpublished(db)
        unreported = changes.unreported_days(db)
    return Backlog(known, changed, unpublished or (bool(known) and not publishing.is_readable(home)), unreported)


def imported_since_last_run(home: Home) -> bool:
    """Days that a run has seen and left, as --from and --to do, were left on purpose."""
    last = runs.last(home.journal)
    return not last or not last.ended_at or any(one.imported_at > last.ended_at for one in imports.active(home.journal))


def note_changes(home: Home, settings: Settings) -> None:
    """Mark the days concerned as changed: every day, when something that shapes the tables has."""
    shape = _shape(home, settings)
    with home.warehouse.read() as db:
        reshaped = meta.read(db, "settings") != shape
        decisions = reviews.since(home.journal, journal_copies.last_copied(db))
        days, last_event = brief_records.days_touched(home.journal, int(meta.read(db, "last_brief_event") or 0))
        days |= set(copies.days_of(db, case_actions.since(home.journal, copies.last_copied(db))))
    if not reshaped and not decisions and not days:
        return
    with home.warehouse.write() as db:
        journal_copies.copy(db, decisions)
        if reshaped:
            changes.mark_changed(db, changes.known_days(db))
        else:
            changes.mark_reviewed(db, [day for day in changes.known_days(db) if day in days])
        meta.write(db, "settings", shape)
        meta.write(db, "last_brief_event", str(last_event))


def note_own_assets(home: Home, fingerprint: str) -> None:
    """An asset that the user has just added or changed needs every day. One that they took out needs none."""
    with home.warehouse.read() as db:
        if (meta.read(db, "own_assets") or "") == fingerprint:
            return
    with home.warehouse.write() as db:
        changes.mark_changed(db, changes.known_days(db) if fingerprint else ())
        meta.write(db, "own_assets", fingerprint or None)


def _shape(home: Home, settings: Settings) -> str:
    accounts = settings.accounts
    return json.dumps(
        [
            sorted(accounts.operator),
            sorted(accounts.incident),
            settings.context_chars,
            settings.gap_days,
            settings.incident_min_authors,
            settings.brief_prose,
            digest(flags.load(home.root)),
            {"case_days": settings.case_days, "case_lapse_days": settings.case_lapse_days},
            *([{"brand": settings.brand, "competitors": settings.competitors}] if settings.branding.key else []),
        ]
    )
