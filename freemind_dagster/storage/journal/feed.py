"""The feed from X: where it stands, what it has cost, and the sources that it is replacing.

Polls come every few minutes for years, so these rows are replaced rather than added to.
"""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

from freemind_dagster.domain.feed import Feed, Reads
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.imports import Import


def load(journal: Journal) -> Feed:
    with journal.connect() as db:
        row = db.execute("SELECT state FROM feed").fetchone()
    return Feed.model_validate_json(row["state"]) if row else Feed()


def save(journal: Journal, feed: Feed) -> None:
    with journal.connect() as db:
        db.execute("INSERT OR REPLACE INTO feed VALUES (1, ?)", (feed.model_dump_json(),))


def add_reads(journal: Journal, day: date, reads: Reads) -> None:
    with journal.connect() as db:
        db.execute(
            """INSERT INTO feed_reads VALUES (?, ?, ?)
               ON CONFLICT (day) DO UPDATE SET posts = posts + excluded.posts, users = users + excluded.users""",
            (day.isoformat(), *reads),
        )


def reads(journal: Journal, first: date, last: date) -> Reads:
    with journal.connect() as db:
        select = "SELECT total(posts), total(users) FROM feed_reads WHERE day BETWEEN ? AND ?"
        return Reads(*map(int, db.execute(select, (first.isoformat(), last.isoformat())).fetchone()))


def add_loose(journal: Journal, sha256: str) -> None:
    """Before a source is written, so that a crash leaves no tweet in a file that nothing names."""
    with journal.connect() as db:
        db.execute("INSERT OR IGNORE INTO loose_sources VALUES (?)", (sha256,))


def replace_imports(journal: Journal, old: Sequence[Import], sha256: str, report: dict[str, Any]) -> int:
    """Withdraw `old` in favour of one new import, and return its id."""
    now = datetime.now(UTC).isoformat()
    with journal.transaction() as db:
        db.executemany("INSERT INTO withdrawals VALUES (?, ?)", [(entry.id, now) for entry in old])
        db.executemany("INSERT OR IGNORE INTO loose_sources VALUES (?)", [(entry.sha256,) for entry in old])
        cursor = db.execute(
            """INSERT INTO imports (sha256, name, imported_at, options, report)
               SELECT ?, name, imported_at, options, ? FROM imports WHERE id = ?""",
            (sha256, json.dumps(report), old[-1].id),
        )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def release_loose(journal: Journal) -> list[str]:
    """Delete the imports that were replaced, and return the loose sources that no import needs."""
    replaced = "SELECT id FROM imports JOIN withdrawals ON import_id = id JOIN loose_sources USING (sha256)"
    with journal.transaction() as db:
        ids = [(row["id"],) for row in db.execute(replaced)]
        db.executemany("DELETE FROM withdrawals WHERE import_id = ?", ids)
        db.executemany("DELETE FROM imports WHERE id = ?", ids)
        return [row[0] for row in db.execute("SELECT sha256 FROM loose_sources EXCEPT SELECT sha256 FROM imports")]


def clear_loose(journal: Journal) -> None:
    with journal.connect() as db:
        db.execute("DELETE FROM loose_sources")
