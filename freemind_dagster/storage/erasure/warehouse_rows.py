"""Taking tweets out of the tables. Only the days that showed them are marked as changed."""

from collections.abc import Collection, Mapping
from pathlib import Path

from freemind_dagster.storage import files
from freemind_dagster.storage.erasure import quotes
from freemind_dagster.storage.journal.forgotten import SERVER_REASON
from freemind_dagster.storage.warehouse import changes, declared, staging
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import INCIDENTS, RAW, STAGED, TABLES

_IMPORTED = "(FROM raw_tweets UNION ALL FROM staged_tweets)"


def erase(db: Db, ids: Collection[str], touched: Collection[str], redacted: Mapping[str, Path]) -> None:
    """`touched` are the tweets that stay and showed something of them. `redacted` has each source's new rows."""
    changes.mark_changed(db, changes.days_of(db, [*ids, *touched]))
    _drop_replies(db, ids, touched)
    for table in declared.tables(db).values():
        if "id" in table.names:
            db.delete_ids(table, list(ids))
    for number, loaded in staging.loaded_imports(db).items():
        if rows := redacted.get(loaded["sha256"]):
            _follow_source(db, number, loaded["file"], files.sql_parquet(rows))
    for table in TABLES.values():
        # A row that gathers tweets may quote any of them, from any day. Its step fills the empty table again.
        if table is INCIDENTS or "tweet_ids" in table.names:
            db.execute(f"DELETE FROM {table.name}")
        elif "day" in table.names and "id" not in table.names:
            db.execute(f"DELETE FROM {table.name} WHERE day NOT IN (SELECT day FROM {_IMPORTED})")
    staging.drop_users_tables(db)
    changes.mark_unpublished(db)


def _drop_replies(db: Db, ids: Collection[str], touched: Collection[str]) -> None:
    """An invalid answer or a refusal can repeat the prompt: its context, and the reviewed tweets among its examples."""
    for table in declared.label_tables(db):
        raw = ", raw_answer = NULL" if "raw_answer" in table.names else ""
        days = db.column(
            f"""UPDATE {table.name} SET error = regexp_replace(error, $reason, '.'){raw}
                WHERE error IS NOT NULL
                  AND (id IN (SELECT unnest($touched::VARCHAR[]))
                       OR EXISTS (FROM reviews WHERE id IN (SELECT unnest($ids::VARCHAR[]))))
                RETURNING day""",
            reason=SERVER_REASON,
            touched=list(touched),
            ids=list(ids),
        )
        changes.mark_changed(db, sorted(set(days)))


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
