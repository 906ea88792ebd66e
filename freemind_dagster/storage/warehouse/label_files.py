"""The label tables as Parquet files. A model that is no longer current, or no longer shipped, can't give them again."""

from pathlib import Path

from freemind_dagster.storage import files
from freemind_dagster.storage.warehouse import staging
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES


def write(db: Db, folder: Path) -> None:
    for table in LABEL_TABLES.values():
        db.execute(f"COPY {table.name} TO {files.sql_path(folder / f'{table.name}.parquet')} (FORMAT parquet)")


def load(db: Db, folder: Path) -> None:
    """Into empty tables, for the tweets that the warehouse has."""
    for table in LABEL_TABLES.values():
        if (file := folder / f"{table.name}.parquet").exists():
            db.execute(f"INSERT INTO {table.name} BY NAME FROM {files.sql_parquet(file)}")
    staging.drop_orphan_labels(db)


def labellers(db: Db) -> list[str]:
    return db.column("SELECT DISTINCT labeller FROM labels_utile WHERE labeller IS NOT NULL")
