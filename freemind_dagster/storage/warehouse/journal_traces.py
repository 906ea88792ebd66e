"""What the warehouse can give back to a journal that lacks it."""

from collections.abc import Collection, Iterator

from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes, meta
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.schema import Table


def decisions(db: Db) -> list[Row]:
    return db.rows("FROM reviews ORDER BY review_id")


def runs_besides(db: Db, known: Collection[str]) -> list[RunRecord]:
    lost = [one for one in db.column("SELECT dagster_run_id FROM runs") if one not in known]
    rows = db.rows("FROM runs WHERE list_contains($lost::VARCHAR[], dagster_run_id)", lost=lost) if lost else []
    return [RunRecord.model_validate(row) for row in rows]


def model_labels(db: Db, table: Table) -> Iterator[list[Row]]:
    for batch in db.batches(f"FROM {table.name} WHERE label_source = 'model'", 20_000):
        yield batch.to_pylist()


def drop_copies(db: Db) -> None:
    """The journal now numbers its entries otherwise, so all that came from them is worked out again."""
    db.execute("DELETE FROM reviews; DELETE FROM case_actions; DELETE FROM cases")
    meta.erase(db, "last_*_event")
    changes.mark_changed(db, changes.known_days(db))
