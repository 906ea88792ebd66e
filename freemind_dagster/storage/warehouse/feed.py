"""The feed's posts and lapses in the warehouse."""

from collections.abc import Collection, Mapping, Sequence

from pydantic import TypeAdapter

from freemind_dagster.domain.feed import FEED, Lapse
from freemind_dagster.storage.warehouse import changes, meta
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import IMPORTS, TABLES

_LAPSES = "feed_lapses"
_AS_JSON = TypeAdapter(list[Lapse])
# With the duplicates: a post that a file had brought first was fetched all the same.
_FETCHED = f"""(SELECT id FROM (FROM raw_tweets UNION ALL FROM staged_tweets)
                WHERE import_id IN (SELECT import_id FROM imports WHERE file = '{FEED}'))"""


def fetched_among(db: Db, ids: Collection[str]) -> set[str]:
    return _among(db, _FETCHED, ids)


def known_among(db: Db, ids: Collection[str]) -> set[str]:
    return _among(db, KNOWN_TWEETS, ids)


def _among(db: Db, tweets: str, ids: Collection[str]) -> set[str]:
    return set(db.column(f"SELECT id FROM {tweets} WHERE id IN (SELECT unnest($ids::VARCHAR[]))", ids=list(ids)))


def fetched_before(db: Db, before_id: str | None) -> list[str]:
    """Newest first."""
    return db.column(
        f"""SELECT DISTINCT id FROM {_FETCHED} WHERE $id IS NULL OR try_cast(id AS HUGEINT) < $id::HUGEINT
            ORDER BY length(id) DESC, id DESC""",
        id=before_id,
    )


def merge_imports(db: Db, offsets: Mapping[int, int], new_id: int, sha256: str, columns: Sequence[str]) -> None:
    """Give the rows of some imports to a new one. `offsets` says how many of its rows come before each's."""
    old = {"old": list(offsets)}
    of_old = "import_id IN (SELECT unnest($old::INTEGER[]))"
    for table in TABLES.values():
        names = {column.name for column in table.columns}
        if "position" in names:
            db.execute(
                f"""UPDATE {table.name} SET position = position + ($offsets::BIGINT[])[list_position($old, import_id)]
                    WHERE {of_old}""",
                offsets=list(offsets.values()),
                **old,
            )
        if "import_id" in names and table is not IMPORTS:
            db.execute(f"UPDATE {table.name} SET import_id = $new WHERE {of_old}", new=new_id, **old)
    sums = ", ".join(f"sum({column.name}) AS {column.name}" for column in IMPORTS.columns if column.type == "BIGINT")
    db.execute(
        f"""INSERT INTO imports BY NAME
            SELECT $new AS import_id, any_value(file) AS file, $sha256 AS sha256, max(imported_at) AS imported_at,
                   $columns AS columns, {sums} FROM imports WHERE {of_old}""",
        new=new_id,
        sha256=sha256,
        columns=list(columns),
        **old,
    )
    db.execute(f"DELETE FROM imports WHERE {of_old}", **old)


def lapses(db: Db) -> list[Lapse]:
    return _AS_JSON.validate_json(meta.read(db, _LAPSES) or "[]")


def set_lapses(db: Db, new: list[Lapse]) -> None:
    """Any one changed day has the incidents looked for again, and each brief whose gaps have changed rewritten."""
    meta.write(db, _LAPSES, _AS_JSON.dump_json(new).decode())
    changes.mark_changed(db, changes.known_days(db)[-1:])
