"""The journal's record of what was imported, and in which order."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from freemind_dagster.storage.journal.database import Journal


@dataclass(frozen=True)
class Import:
    id: int
    sha256: str
    name: str
    imported_at: datetime
    options: dict[str, Any]
    report: dict[str, Any]
    withdrawn: bool


def every(journal: Journal) -> list[Import]:
    with journal.connect() as db:
        rows = db.execute("SELECT * FROM imports LEFT JOIN withdrawals ON import_id = id ORDER BY id").fetchall()
    return [
        Import(
            id=row["id"],
            sha256=row["sha256"],
            name=row["name"],
            imported_at=datetime.fromisoformat(row["imported_at"]),
            options=json.loads(row["options"]),
            report=json.loads(row["report"]),
            withdrawn=row["withdrawn_at"] is not None,
        )
        for row in rows
    ]


def active(journal: Journal) -> list[Import]:
    return [entry for entry in every(journal) if not entry.withdrawn]


def latest_of_each_file(journal: Journal) -> list[Import]:
    """A file that was withdrawn and imported again has one source: its last import's."""
    return sorted({entry.sha256: entry for entry in every(journal)}.values(), key=lambda entry: entry.id)


def add(journal: Journal, sha256: str, name: str, options: dict[str, Any], report: dict[str, Any]) -> Import:
    now = datetime.now(UTC)
    with journal.connect() as db:
        cursor = db.execute(
            "INSERT INTO imports (sha256, name, imported_at, options, report) VALUES (?, ?, ?, ?, ?)",
            (sha256, name, now.isoformat(), json.dumps(options), json.dumps(report)),
        )
    assert cursor.lastrowid is not None
    return Import(cursor.lastrowid, sha256, name, now, options, report, withdrawn=False)


def move_last(journal: Journal, entries: Sequence[Import]) -> None:
    """Withdraw each and import it again, from the same source: an import's id is its place in the order."""
    now = datetime.now(UTC).isoformat()
    with journal.transaction() as db:
        db.executemany("INSERT INTO withdrawals VALUES (?, ?)", [(entry.id, now) for entry in entries])
        db.executemany(
            """INSERT INTO imports (sha256, name, imported_at, options, report)
               SELECT sha256, name, imported_at, options, report FROM imports WHERE id = ?""",
            [(entry.id,) for entry in entries],
        )


def withdraw(journal: Journal, import_id: int) -> None:
    with journal.connect() as db:
        db.execute("INSERT OR IGNORE INTO withdrawals VALUES (?, ?)", (import_id, datetime.now(UTC).isoformat()))
