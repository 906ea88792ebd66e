"""The journal's `answers`: what a model said, under the hash of what it was asked."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from freemind_dagster.storage.journal.database import Journal


class StoredAnswer(NamedTuple):
    id: int
    tweet_id: str
    answer: dict[str, Any]


class AnswerStore:
    """One connection, shared by every thread of a run."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._lock = threading.Lock()

    def last_id(self) -> int:
        return int(self._rows("SELECT coalesce(max(id), 0) FROM answers")[0][0])

    def get(self, key: str) -> StoredAnswer | None:
        rows = self._rows("SELECT id, tweet_id, answer FROM answers WHERE key = ? ORDER BY id DESC LIMIT 1", key)
        return StoredAnswer(rows[0][0], rows[0][1], json.loads(rows[0][2])) if rows else None

    def add(self, key: str, tweet_id: str, answer: Mapping[str, Any]) -> None:
        """Committed when it returns."""
        self._rows(
            "INSERT INTO answers (key, tweet_id, answered_at, answer) VALUES (?, ?, ?, ?)",
            key,
            tweet_id,
            datetime.now(UTC).isoformat(timespec="seconds"),
            json.dumps(answer, separators=(",", ":")),
        )

    def recent(self, limit: int) -> list[dict[str, Any]]:
        return [json.loads(row[0]) for row in self._rows("SELECT answer FROM answers ORDER BY id DESC LIMIT ?", limit)]

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()


@contextmanager
def open_answers(journal: Journal) -> Iterator[AnswerStore]:
    # The journal's own connection migrates the file and words its errors, but it belongs to one thread.
    with journal.connect():
        db = sqlite3.connect(journal.path, timeout=60, isolation_level=None, check_same_thread=False)
        with closing(AnswerStore(db)) as store:
            # A commit then survives a killed process without waiting for the disk, which would idle the server.
            db.execute("PRAGMA synchronous = NORMAL")
            yield store
