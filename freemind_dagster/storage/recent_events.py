"""Where the latest events of a kind begin, so that a long log need not be read whole."""

from freemind_dagster.storage.journal import Journal


def id_before_the_last(journal: Journal, count: int, kind: str, subject: str) -> int:
    """For `Log.read`'s `after`."""
    with journal.connect() as db:
        row = db.execute(
            "SELECT id FROM events WHERE kind = ? AND subject = ? ORDER BY id DESC LIMIT 1 OFFSET ?",
            (kind, subject, count),
        ).fetchone()
    return int(row["id"]) if row else 0
