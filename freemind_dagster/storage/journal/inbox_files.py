"""The journal's record of what became of the inbox's files."""

import json
from typing import Any, NamedTuple

from freemind_dagster.storage.journal.database import Journal


class InboxFile(NamedTuple):
    """One version of a file in the inbox."""

    name: str
    size: int
    modified_ns: int


def inbox_files_read(journal: Journal, options: dict[str, Any]) -> set[InboxFile]:
    """A file that was refused counts only under the same options: other ones may settle its dates."""
    with journal.connect() as db:
        rows = db.execute(
            "SELECT name, size, modified_ns FROM inbox_files WHERE refusal IS NULL OR options = ?",
            (json.dumps(options),),
        )
        return {InboxFile(*row) for row in rows}


def refusals(journal: Journal) -> dict[InboxFile, str]:
    """The versions that were refused when last read, with the cause."""
    with journal.connect() as db:
        rows = db.execute("SELECT name, size, modified_ns, refusal FROM inbox_files ORDER BY rowid")
        latest = {InboxFile(*row[:3]): row[3] for row in rows}
    return {file: refusal for file, refusal in latest.items() if refusal}


def note_inbox_file(journal: Journal, file: InboxFile, options: dict[str, Any], refusal: str | None) -> None:
    with journal.connect() as db:
        db.execute(
            "INSERT INTO inbox_files (name, size, modified_ns, refusal, options) VALUES (?, ?, ?, ?, ?)",
            (*file, refusal, json.dumps(options)),
        )
