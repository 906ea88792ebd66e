"""The record of runs. It lives in the journal, and is copied to the `runs` table for publishing."""

from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.storage.journal.database import Journal


def add(journal: Journal, record: RunRecord) -> None:
    with journal.connect() as db:
        db.execute(
            "INSERT INTO runs (dagster_run_id, record) VALUES (?, ?)", (record.dagster_run_id, record.model_dump_json())
        )


def every(journal: Journal) -> list[RunRecord]:
    with journal.connect() as db:
        rows = db.execute("SELECT record FROM runs WHERE id IN (SELECT max(id) FROM runs GROUP BY dagster_run_id)")
        return [RunRecord.model_validate_json(record) for (record,) in rows]


def last(journal: Journal) -> RunRecord | None:
    with journal.connect() as db:
        row = db.execute("SELECT record FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    return RunRecord.model_validate_json(row[0]) if row else None
