"""The journal's general log, for what people and debates do. `forget` erases any event that names an erased tweet."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from freemind_dagster.storage.journal.database import Journal


@dataclass(frozen=True)
class Event:
    id: int
    kind: str
    subject: str
    tweet_id: str | None
    at: datetime
    data: dict[str, Any]


class Log:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, kind: str, subject: str, data: Mapping[str, Any], *, tweet_id: str | None = None) -> Event:
        text, now = json.dumps(data, ensure_ascii=False), datetime.now(UTC)
        cursor = self._db.execute(
            "INSERT INTO events (kind, subject, tweet_id, at, data) VALUES (?, ?, ?, ?, ?)",
            (kind, subject, tweet_id, now.isoformat(), text),
        )
        assert cursor.lastrowid is not None
        return Event(cursor.lastrowid, kind, subject, tweet_id, now, json.loads(text))

    def subjects(self, kind: str, tweet_id: str) -> list[str]:
        rows = self._db.execute("SELECT DISTINCT subject FROM events WHERE kind = ? AND tweet_id = ?", (kind, tweet_id))
        return [row["subject"] for row in rows]

    def read(self, kind: str, subject: str | None = None, *, after: int = 0) -> list[Event]:
        """Oldest first."""
        about = "" if subject is None else "AND subject = :subject"
        rows = self._db.execute(
            f"SELECT * FROM events WHERE kind = :kind {about} AND id > :after ORDER BY id",
            {"kind": kind, "subject": subject, "after": after},
        )
        return [
            Event(
                row["id"],
                kind,
                row["subject"],
                row["tweet_id"],
                datetime.fromisoformat(row["at"]),
                json.loads(row["data"]),
            )
            for row in rows
        ]


@contextmanager
def log(journal: Journal, *, exclusive: bool = False) -> Iterator[Log]:
    """With `exclusive`, what is read and added inside is one transaction."""
    with journal.transaction() if exclusive else journal.connect() as db:
        yield Log(db)


def id_before_the_last(journal: Journal, count: int, kind: str, subject: str) -> int:
    """For `Log.read`'s `after`."""
    with journal.connect() as db:
        row = db.execute(
            "SELECT id FROM events WHERE kind = ? AND subject = ? ORDER BY id DESC LIMIT 1 OFFSET ?",
            (kind, subject, count),
        ).fetchone()
    return int(row["id"]) if row else 0
