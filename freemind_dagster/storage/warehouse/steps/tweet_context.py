"""Threads: each tweet's parent, replies and references, looked up over everything imported."""

from collections.abc import Collection
from datetime import date

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.tweet import EMBEDDED
from freemind_dagster.storage.warehouse import slices
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading import texts
from freemind_dagster.storage.warehouse.tables import CONTEXT, DEDUPED

# Nearly every `url` names the tweet alone, which is quicker to see than to search.
REFERENCES = r"""list_concat(
    [retweeted_status, quoted_status],
    CASE WHEN NOT ends_with(url, id) OR strlen(url) <> instr(url, '/status') + 7 + strlen(id)
         THEN regexp_extract_all(url, '/status(?:es)?/(\d+)', 1) END,
    CASE WHEN contains(full_text, '/status') THEN regexp_extract_all(full_text, '/status(?:es)?/(\d+)', 1) END)"""


def _embedded(link: str, table: str = "") -> tuple[str, str]:
    text, author = EMBEDDED[link]
    return texts.found(text, table), texts.found(author, table)


# What a row embeds of another tweet stands in for it until it is imported.
_PARENT_TEXT, _PARENT_AUTHOR = _embedded("in_reply_to", "t")
_RETWEETED, _QUOTED = _embedded("retweeted_status"), _embedded("quoted_status")

_CONTEXT = f"""
WITH tweets AS NOT MATERIALIZED {slices.sliced(DEDUPED)},
-- Texts are cut after the joins, which pass over most of them.
known AS NOT MATERIALIZED (
    SELECT id, created_at, screen_name, in_reply_to, {texts.READABLE} AS text FROM {KNOWN_TWEETS}
),
-- Each reply adds a character or more, so a huge thread needs only its first few.
first_replies AS (
    SELECT in_reply_to AS id, left(text, $chars) AS text,
           row_number() OVER (PARTITION BY in_reply_to ORDER BY created_at, length(known.id), known.id) AS rank
    FROM known WHERE in_reply_to IN (SELECT id FROM tweets) AND in_reply_to <> known.id
    QUALIFY rank <= $chars + 1
),
replies AS (SELECT id, string_agg(text, chr(10) ORDER BY rank) AS text FROM first_replies GROUP BY id),
links AS (
    SELECT id, target, min(rank) AS rank, bool_or(target = retweeted_status) AS retweeted,
           min(embedded_texts[rank]) AS text, min(embedded_authors[rank]) AS author
    FROM (SELECT * EXCLUDE (targets), unnest(targets) AS target, generate_subscripts(targets, 1) AS rank
          FROM (SELECT id, retweeted_status, {REFERENCES} AS targets,
                       [{_RETWEETED[0]}, {_QUOTED[0]}] AS embedded_texts,
                       [{_RETWEETED[1]}, {_QUOTED[1]}] AS embedded_authors
                FROM tweets))
    WHERE target <> id GROUP BY id, target
),
refs AS (
    SELECT id, list(author ORDER BY rank) AS authors, list(left(text, $chars) ORDER BY rank) AS texts,
           any_value(author) FILTER (retweeted) AS retweeted_author
    FROM (SELECT links.* REPLACE (coalesce(known.text, links.text) AS text, coalesce(screen_name, author) AS author)
          FROM links LEFT JOIN known ON known.id = target)
    WHERE text IS NOT NULL GROUP BY id
)
SELECT t.id, t.day,
       nullif(left(coalesce(parent.text, {_PARENT_TEXT}), $chars), '') AS ctx_before,
       nullif(left(replies.text, $chars), '') AS ctx_after,
       nullif(left(array_to_string(refs.texts, chr(10)), $chars), '') AS ctx_refs,
       coalesce(parent.screen_name, {_PARENT_AUTHOR}) AS parent_author, refs.retweeted_author,
       refs.authors AS ref_authors, refs.texts AS ref_texts,
       md5(to_json([{texts.readable("t")}, ctx_before, ctx_after, ctx_refs])::VARCHAR || $brand) AS context_hash
FROM tweets t
LEFT JOIN known parent ON parent.id = nullif(t.in_reply_to, t.id)
LEFT JOIN replies ON replies.id = t.id
LEFT JOIN refs ON refs.id = t.id
ORDER BY t.day
"""


def build(db: Db, days: Days, chars: int, brand: str = "") -> None:
    """`brand` is `Brand.key`. A tweet reads otherwise for another brand, so its labels are made again."""
    db.clear_days(CONTEXT, days)
    for _, rows in slices.results(db, _CONTEXT, days, chars=chars, brand=brand):
        db.append(CONTEXT, rows)


def _neighbours(tweets: str) -> str:
    """The id and day of each tweet whose context shows one of `tweets`, a query for `id` and `in_reply_to`."""
    return f"""SELECT id, day FROM (
                   SELECT id, day, unnest(list_append({REFERENCES}, in_reply_to)) AS target FROM {KNOWN_TWEETS}
               ) WHERE target IN (SELECT id FROM ({tweets}))
               UNION SELECT id, day FROM {KNOWN_TWEETS} WHERE id IN (SELECT in_reply_to FROM ({tweets}))"""


def days_touched_by(db: Db, import_id: int) -> list[date]:
    """The days of a staged import's rows, and of every tweet whose context they change."""
    rows = "FROM staged_tweets WHERE import_id = $import_id"
    neighbours = _neighbours(f"{rows} AND NOT is_duplicate")
    return db.column(f"SELECT day {rows} UNION SELECT day FROM ({neighbours})", import_id=import_id)


def neighbours_of(db: Db, ids: Collection[str]) -> set[str]:
    neighbours = _neighbours(f"FROM {KNOWN_TWEETS} WHERE id IN (SELECT unnest($ids::VARCHAR[]))")
    return set(db.column(f"SELECT id FROM ({neighbours})", ids=list(ids))) - set(ids)
