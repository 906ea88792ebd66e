"""Taking tweets out of the tables. Only the days that showed them are marked as changed."""

from collections.abc import Collection, Mapping
from pathlib import Path

from freemind_dagster.storage import files
from freemind_dagster.storage.erasure import quotes
from freemind_dagster.storage.warehouse import changes, staging
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.steps import labels
from freemind_dagster.storage.warehouse.tables import INCIDENTS, RAW, STAGED, TABLES

_IMPORTED = "(FROM raw_tweets UNION ALL FROM staged_tweets)"


def erase(db: Db, ids: Collection[str], touched: Collection[str], redacted: Mapping[str, Path]) -> None:
    """`touched` are the tweets that stay and showed something of them. `redacted` has each source's new rows."""
    changes.mark_changed(db, changes.days_of(db, [*ids, *touched]))
    for table in TABLES.values():
        if "id" in table.names:
            db.delete_ids(table, list(ids))
    labels.drop_raw_answers(db, touched)
    for number, loaded in staging.loaded_imports(db).items():
        if rows := redacted.get(loaded["sha256"]):
            _follow_source(db, number, loaded["file"], files.sql_parquet(rows))
    # An incident quotes tweets of any day, and is compared with earlier ones.
    db.execute(f"DELETE FROM {INCIDENTS.name}")
    for table in TABLES.values():
        if "day" in table.names and "id" not in table.names:
            db.execute(f"DELETE FROM {table.name} WHERE day NOT IN (SELECT day FROM {_IMPORTED})")
    staging.drop_users_tables(db)
    changes.mark_unpublished(db)


def _follow_source(db: Db, number: int, name: str, source: str) -> None:
    cells = ", ".join(f"{column} = kept.{column}" for column in quotes.COLUMNS)
    differs = " OR ".join(f"t.{column}::VARCHAR IS DISTINCT FROM kept.{column}" for column in quotes.COLUMNS)
    for table in (RAW, STAGED):
        db.execute(
            f"""UPDATE {table.name} t SET {cells} FROM {source} kept
                WHERE t.import_id = $id AND t.position = kept.position AND t.id = kept.id AND ({differs})""",
            id=number,
        )
    db.execute("DELETE FROM rejected_rows WHERE import_id = $id", id=number)
    staging.load_rejected(db, number, name, source)
    db.execute(
        f"""UPDATE imports SET tweets = n.tweets, duplicates = n.duplicates,
                               rejected = (SELECT count(*) FROM rejected_rows WHERE import_id = $id)
            FROM (SELECT count(*) AS tweets, count(*) FILTER (is_duplicate) AS duplicates
                  FROM {_IMPORTED} WHERE import_id = $id) n
            WHERE import_id = $id""",
        id=number,
    )
