"""An import's copies of tweets that an earlier import had brought, and that the first copy hides."""

from freemind_dagster.domain.results import DifferingCopies
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db

_COUNTS = ("favorite_count", "retweet_count", "bookmark_count", "quote_count", "reply_count", "views_count")
_FACTS = {
    # Collectors spell a line break in three ways.
    "text": r"hash(regexp_replace(full_text, '(\\[nr]|\s)+', ' ', 'g'))",
    "posted": "date_trunc('minute', created_at)",
    "author": "lower(screen_name)",
    **{column: column for column in ("in_reply_to", "retweeted_status", "quoted_status", *_COUNTS)},
}
_COLUMNS = ", ".join(f"{value} AS {name}" for name, value in _FACTS.items())
# What the later copy merely lacks is no difference.
_DIFFER = " OR ".join(f"(later.{name} IS NOT NULL AND later.{name} IS DISTINCT FROM kept.{name})" for name in _FACTS)
_LATER = "(FROM raw_tweets UNION ALL FROM staged_tweets) WHERE import_id = $id AND is_duplicate"
_PAIRS = f"""(SELECT id, {_COLUMNS} FROM {_LATER}) later
    JOIN (SELECT id, import_id, {_COLUMNS} FROM {KNOWN_TWEETS}
          WHERE import_id <> $id AND id IN (SELECT id FROM {_LATER})) kept USING (id)"""


def differing(db: Db, import_id: int) -> DifferingCopies | None:
    if not db.column("SELECT 1 FROM imports WHERE import_id = $id AND duplicates > 0", id=import_id):
        return None
    (found,) = db.rows(
        f"""SELECT count(DISTINCT id) AS tweets, count(DISTINCT id) FILTER (later.text <> kept.text) AS texts,
                   list(DISTINCT kept.import_id ORDER BY kept.import_id) AS kept_from
            FROM {_PAIRS} WHERE {_DIFFER}""",
        id=import_id,
    )
    return DifferingCopies(import_id, found["tweets"], found["texts"], found["kept_from"]) if found["tweets"] else None
