"""Putting an import's rows in the warehouse, and taking them all out."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from freemind_dagster.domain.tweet import DAY_ZONE, RejectedRow, Tweet
from freemind_dagster.storage import files, parsed_rows
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes, declared, meta, wide_rows
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.steps import tweet_context
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES, META, RUNS, TABLES, TWEET_COLUMNS

_TWEET = ", ".join(
    "nullif(screen_name, '') AS screen_name" if column.name == "screen_name" else column.name
    for column in TWEET_COLUMNS
)


def stage(db: Db, entry: Import, rows: Path) -> None:
    """Queue an import's rows for `raw_tweets`, and mark the days that they change."""
    source = files.sql_parquet(rows)
    wide_rows.note_width(db, parsed_rows.vector_bytes(rows))
    db.execute(
        f"""INSERT INTO staged_tweets BY NAME
            WITH firsts AS (
                SELECT min(position) AS position FROM {source}
                WHERE reason IS NULL AND id NOT IN (SELECT id FROM {KNOWN_TWEETS}) GROUP BY id
            )
            SELECT {_TWEET}, position, $id AS import_id, timezone($zone, created_at)::DATE AS day,
                   position NOT IN (FROM firsts) AS is_duplicate
            FROM {source} WHERE reason IS NULL""",
        id=entry.id,
        zone=DAY_ZONE.key,
    )
    load_rejected(db, entry.id, entry.name, source)
    db.execute(
        """INSERT INTO imports
           SELECT $id, $name, $sha256, $imported_at, $columns, count(*), count(*) FILTER (is_duplicate),
                  (SELECT count(*) FROM rejected_rows WHERE import_id = $id)
           FROM staged_tweets WHERE import_id = $id""",
        id=entry.id,
        name=entry.name,
        sha256=entry.sha256,
        imported_at=entry.imported_at,
        columns=entry.report["columns"],
    )
    changes.mark_changed(db, tweet_context.days_touched_by(db, entry.id))
    changes.mark_unpublished(db)


def load_rejected(db: Db, import_id: int, name: str, source: str) -> None:
    select = f"SELECT $id, $name, line, reason, content FROM {source} WHERE reason IS NOT NULL"
    db.execute(f"INSERT INTO rejected_rows {select}", id=import_id, name=name)


def loaded_imports(db: Db) -> dict[int, Row]:
    return {row["import_id"]: row for row in db.rows("SELECT * EXCLUDE (imported_at) FROM imports ORDER BY import_id")}


def rows_of_import(db: Db, import_id: int) -> Iterator[Tweet | RejectedRow]:
    """As they were staged. The rejected rows take the positions that the tweets leave free."""
    select = "SELECT line, reason, content FROM rejected_rows WHERE import_id = $id ORDER BY rowid"
    rejected = iter([RejectedRow(**row) for row in db.rows(select, id=import_id)])
    select = "FROM (FROM raw_tweets UNION ALL FROM staged_tweets) WHERE import_id = $id ORDER BY position"
    position = 0
    for batch in db.batches(select, wide_rows.VECTOR_ROWS, id=import_id):
        for row in batch.to_pylist():
            yield from islice(rejected, row["position"] - position - 1)
            position = row["position"]
            yield parsed_rows.tweet_of(row)
    yield from rejected


def known_ids(db: Db) -> Iterator[str]:
    for batch in db.batches(f"SELECT id FROM {KNOWN_TWEETS}", 100_000):
        yield from batch["id"].to_pylist()


def unload(db: Db) -> None:
    """Empty every table that the sources can fill again. Labels stay, to be matched by id."""
    for table in TABLES.values():
        if table not in (*LABEL_TABLES.values(), RUNS, META):
            db.execute(f"DELETE FROM {table.name}")
    drop_users_tables(db)
    changes.mark_unpublished(db)


def drop_users_tables(db: Db) -> None:
    """What the user's assets made may hold the tweets that are being taken out. They make it again."""
    made = db.rows(
        """FROM (SELECT 'TABLE' AS kind, database_name, schema_name, table_name AS name, table_oid AS oid
                 FROM duckdb_tables() UNION ALL
                 SELECT 'VIEW', database_name, schema_name, view_name, view_oid
                 FROM duckdb_views() WHERE NOT internal)
           WHERE database_name = current_database() AND NOT (schema_name = 'main' AND list_contains($ours, name))
           ORDER BY oid DESC""",
        ours=list(declared.tables(db)),
    )
    for one in made:
        quoted = ".".join('"' + one[part].replace('"', '""') + '"' for part in ("database_name", "schema_name", "name"))
        db.execute(f"DROP {one['kind']} {quoted}")
    if made:
        meta.write(db, "own_assets", None)


def drop_orphan_labels(db: Db) -> None:
    for table in declared.label_tables(db):
        db.execute(f"DELETE FROM {table.name} WHERE (id, day) NOT IN (SELECT (id, day) FROM {KNOWN_TWEETS})")
