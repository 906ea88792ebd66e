"""What changes a day besides an import: a review, a setting, or a word list."""

import hashlib
import json

from freemind_dagster.domain import flags
from freemind_dagster.settings import Settings
from freemind_dagster.storage import changes, meta, reviews
from freemind_dagster.storage.home import Home


def note_changes(home: Home, settings: Settings) -> None:
    """Mark the days of new reviews as changed, and every day when a setting that shapes the tables has."""
    accounts = settings.accounts
    words = hashlib.sha256(repr(flags.load(home.root)).encode()).hexdigest()
    shape = json.dumps([sorted(accounts.operator), sorted(accounts.incident), settings.context_chars, words])
    with home.warehouse.read() as db:
        reshaped = meta.read(db, "settings") != shape
        decisions = reviews.since(home.journal, reviews.last_copied(db))
    if not reshaped and not decisions:
        return
    with home.warehouse.write() as db:
        reviews.copy(db, decisions)
        if reshaped:
            changes.mark_changed(db, changes.known_days(db))
            meta.write(db, "settings", shape)
