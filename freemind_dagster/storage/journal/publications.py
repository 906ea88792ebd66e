"""The fingerprint of each file that FreeMind published, to tell it from one that somebody has changed."""

from datetime import UTC, datetime

from freemind_dagster.storage.journal.database import Journal


def add(journal: Journal, fingerprint: str) -> None:
    with journal.connect() as db:
        db.execute("INSERT INTO publications VALUES (?, ?)", (fingerprint, datetime.now(UTC).isoformat()))


def has(journal: Journal, fingerprint: str) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM publications WHERE fingerprint = ?", (fingerprint,)).fetchone() is not None
