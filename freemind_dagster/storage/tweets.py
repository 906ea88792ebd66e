"""From a parsed file to `raw_tweets` and `deduped_tweets`."""

from collections.abc import Iterator
from pathlib import Path

from freemind_dagster.domain.tweet import DAY_ZONE, handle_key
from freemind_dagster.storage import changes, context, files, memory, parsed
from freemind_dagster.storage.changes import KNOWN_TWEETS
from freemind_dagster.storage.db import IN_DAYS, Days, Db, Row
from freemind_dagster.storage.imports import Import
from freemind_dagster.storage.labels import HANDLE_KEY
from freemind_dagster.storage.tables import DEDUPED, LABEL_TABLES, META, RUNS, STAGED, TABLES, TWEET_COLUMNS

_TWEET = ", ".join(column.name for column in TWEET_COLUMNS)


def stage(db: Db, entry: Import, rows: Path) -> None:
    """Queue an import's rows for `raw_tweets`, and mark the days that they change."""
    source = files.sql_parquet(rows)
    memory.note_width(db, parsed.vector_bytes(rows))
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
    db.execute(
        f"INSERT INTO rejected_rows SELECT $id, $name, line, reason, content FROM {source} WHERE reason IS NOT NULL",
        id=entry.id,
        name=entry.name,
    )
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
    changes.mark_changed(db, context.days_touched_by(db, entry.id))
    changes.mark_unpublished(db)


def loaded_imports(db: Db) -> dict[int, Row]:
    return {row["import_id"]: row for row in db.rows("SELECT * EXCLUDE (imported_at) FROM imports ORDER BY import_id")}


def known_ids(db: Db) -> Iterator[str]:
    for batch in db.batches(f"SELECT id FROM {KNOWN_TWEETS}", 100_000):
        yield from batch["id"].to_pylist()


def user_ids(db: Db, handle: str) -> list[str]:
    """A person keeps their user id when they change handle."""
    return db.column(
        f"SELECT DISTINCT user_id FROM {KNOWN_TWEETS} WHERE {HANDLE_KEY} = $handle AND user_id IS NOT NULL",
        handle=handle_key(handle),
    )


def load_raw(db: Db, days: Days) -> None:
    db.execute(f"INSERT INTO raw_tweets FROM staged_tweets WHERE day {IN_DAYS} ORDER BY day", days=days)
    db.clear_days(STAGED, days)


def dedupe(db: Db, days: Days) -> None:
    select = f"SELECT * EXCLUDE (is_duplicate) FROM raw_tweets WHERE day {IN_DAYS} AND NOT is_duplicate"
    db.replace_days(DEDUPED, select, days=days)


def unload(db: Db) -> None:
    """Empty every table that the sources can fill again. Labels stay, to be matched by id."""
    for table in TABLES.values():
        if table not in (*LABEL_TABLES.values(), RUNS, META):
            db.execute(f"DELETE FROM {table.name}")
    changes.mark_unpublished(db)


def drop_orphan_labels(db: Db) -> None:
    for table in LABEL_TABLES.values():
        db.execute(f"DELETE FROM {table.name} WHERE (id, day) NOT IN (SELECT (id, day) FROM {KNOWN_TWEETS})")
