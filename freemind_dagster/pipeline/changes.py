"""What changes a day besides an import: a person's decision, a setting, a word list, or an alert still to send."""

import json

from freemind_dagster.domain import flags
from freemind_dagster.domain.brief import digest
from freemind_dagster.pipeline import alerts
from freemind_dagster.settings import Settings
from freemind_dagster.storage import brief_log, changes, meta, reviews
from freemind_dagster.storage.home import Home


def note_changes(home: Home, settings: Settings) -> None:
    """Mark the days concerned as changed: every day, when something that shapes the tables has."""
    shape = _shape(home, settings)
    with home.warehouse.read() as db:
        reshaped = meta.read(db, "settings") != shape
        decisions = reviews.since(home.journal, reviews.last_copied(db))
        days, last_event = brief_log.days_touched(home.journal, int(meta.read(db, "last_brief_event") or 0))
    if settings.webhook_url:
        days |= {incident["day"] for incident in alerts.due(home)}
    if not reshaped and not decisions and not days:
        return
    with home.warehouse.write() as db:
        reviews.copy(db, decisions)
        changes.mark_changed(db, [day for day in changes.known_days(db) if reshaped or day in days])
        meta.write(db, "settings", shape)
        meta.write(db, "last_brief_event", str(last_event))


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
        ]
    )
