"""The label tables as Parquet files. A model that is no longer current, or no longer shipped, can't give them again."""

from pathlib import Path

from freemind_dagster.storage import files
from freemind_dagster.storage.warehouse import declared, staging
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES


def write(db: Db, folder: Path) -> None:
    for table, file in _files(db, folder).items():
        db.execute(f"COPY {table} TO {files.sql_path(file)} (FORMAT parquet)")


def load(db: Db, folder: Path) -> None:
    """Into empty tables, for the tweets that the warehouse has."""
    for table, file in _files(db, folder).items():
        if file.exists():
            db.execute(f"INSERT INTO {table} BY NAME FROM {files.sql_parquet(file)}")
    staging.drop_orphan_labels(db)


def _files(db: Db, folder: Path) -> dict[str, Path]:
    """A declared label's answers only hold for the declaration that gave them."""
    names = {table.name: table.name for table in LABEL_TABLES.values()}
    names |= {one.step: f"{one.step}-{one.by}-{one.default}-{one.definition}" for one in declared.of(db)}
    return {table: folder / f"{name}.parquet" for table, name in names.items()}


def labellers(db: Db) -> list[str]:
    return db.column("SELECT DISTINCT labeller FROM labels_utile WHERE labeller IS NOT NULL")
