"""What the warehouse can give back to a journal that lacks it."""

from collections.abc import Collection, Iterator

from freemind_dagster.domain.labels import Label
from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES


def decisions(db: Db) -> list[Row]:
    return db.rows("FROM reviews ORDER BY review_id")


def runs_besides(db: Db, known: Collection[str]) -> list[RunRecord]:
    lost = [one for one in db.column("SELECT dagster_run_id FROM runs") if one not in known]
    rows = db.rows("FROM runs WHERE list_contains($lost::VARCHAR[], dagster_run_id)", lost=lost) if lost else []
    return [RunRecord.model_validate(row) for row in rows]


def model_labels(db: Db, label: Label) -> Iterator[list[Row]]:
    for batch in db.batches(f"FROM {LABEL_TABLES[label].name} WHERE label_source = 'model'", 20_000):
        yield batch.to_pylist()


def drop_copies(db: Db) -> None:
    """The journal now numbers them otherwise. Copying them again marks their days as changed."""
    db.execute("DELETE FROM reviews")
    meta.write(db, "last_brief_event", None)
