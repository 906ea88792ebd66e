"""The journal's record of what was imported, in which order, and of what became of the inbox's files."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from freemind_dagster.storage.journal import Journal


@dataclass(frozen=True)
class Import:
    id: int
    sha256: str
    name: str
    imported_at: datetime
    options: dict[str, Any]
    report: dict[str, Any]
    withdrawn: bool


class InboxFile(NamedTuple):
    """One version of a file in the inbox."""

    name: str
    size: int
    modified_ns: int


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


def add(journal: Journal, sha256: str, name: str, options: dict[str, Any], report: dict[str, Any]) -> Import:
    now = datetime.now(UTC)
    with journal.connect() as db:
        cursor = db.execute(
            "INSERT INTO imports (sha256, name, imported_at, options, report) VALUES (?, ?, ?, ?, ?)",
            (sha256, name, now.isoformat(), json.dumps(options), json.dumps(report)),
        )
    assert cursor.lastrowid is not None
    return Import(cursor.lastrowid, sha256, name, now, options, report, withdrawn=False)


def withdraw(journal: Journal, import_id: int) -> None:
    with journal.connect() as db:
        db.execute("INSERT OR IGNORE INTO withdrawals VALUES (?, ?)", (import_id, datetime.now(UTC).isoformat()))


def inbox_files_read(journal: Journal, options: dict[str, Any]) -> set[InboxFile]:
    """A file that was refused counts only under the same options: other ones may settle its dates."""
    with journal.connect() as db:
        rows = db.execute(
            "SELECT name, size, modified_ns FROM inbox_files WHERE refusal IS NULL OR options = ?",
            (json.dumps(options),),
        )
        return {InboxFile(*row) for row in rows}


def note_inbox_file(journal: Journal, file: InboxFile, options: dict[str, Any], refusal: str | None) -> None:
    with journal.connect() as db:
        db.execute(
            "INSERT INTO inbox_files (name, size, modified_ns, refusal, options) VALUES (?, ?, ?, ?, ?)",
            (*file, refusal, json.dumps(options)),
        )
