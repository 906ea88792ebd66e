"""What people do to cases.

An action is one event for each tweet that its author saw in the case. It so follows those tweets however they are
grouped later, covers none that arrives afterwards, and is erased with the last of them.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.events import Event, Log
from freemind_dagster.storage.rows import Row

_KIND = "case_action"
_DATA = ("actor", "move", "status", "owner", "note", "reply_kind")


def add(log: Log, rows: Iterable[Row]) -> None:
    """From rows of the table `case_actions`. They need no `event_id`, nor any column that is NULL."""
    for row in rows:
        data = {name: row[name] for name in _DATA if row.get(name) is not None}
        log.add(_KIND, row["case_id"], data | {"at": row["acted_at"].astimezone(UTC).isoformat()}, tweet_id=row["id"])


def after(log: Log, event_id: int) -> list[Row]:
    """As rows of that table, oldest first."""
    return [_row(event) for event in log.read(_KIND, after=event_id)]


def since(journal: Journal, event_id: int) -> list[Row]:
    with events.log(journal) as log:
        return after(log, event_id)


def last_id(journal: Journal) -> int:
    with journal.connect() as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM events WHERE kind = ?", (_KIND,)).fetchone()[0])


def put_back(journal: Journal, rows: Sequence[Row]) -> int:
    """Add those of these rows that an older copy of the journal lacks, and count the actions."""
    with events.log(journal, exclusive=True) as log:
        held = {(row["id"], row["acted_at"]) for row in after(log, 0)}
        lost = [row for row in rows if (row["id"], row["acted_at"].astimezone(UTC)) not in held]
        add(log, lost)
    return len({(row["case_id"], row["acted_at"]) for row in lost})


def _row(event: Event) -> Row:
    return {
        "event_id": event.id,
        "id": event.tweet_id,
        "case_id": event.subject,
        "acted_at": datetime.fromisoformat(event.data["at"]),
        **{name: event.data.get(name) for name in _DATA},
    }
