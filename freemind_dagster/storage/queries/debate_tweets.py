"""The tweets that debates are about, and draw on."""

from collections.abc import Collection

from freemind_dagster.storage.queries.customers import GRAVE
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY
from freemind_dagster.storage.warehouse.steps.tweet_context import REFERENCES


def disputed(db: Db, doubt_below: float) -> list[str]:
    """Fails, then grave tweets whose labels are doubtful: the gravest and newest first."""
    return db.column(
        f"""SELECT id FROM tweets_enriched
            WHERE label_source = 'model' AND (checker_status = 'fail' OR (
                score_gravite >= {GRAVE} AND coalesce(confidence < $doubt_below, checker_status = 'warn')))
            ORDER BY checker_status = 'fail' DESC, score_gravite DESC, created_at DESC, id""",
        doubt_below=doubt_below,
    )


def texts(db: Db, ids: Collection[str]) -> dict[str, str]:
    """Of those that the agents label: an operator's reply is not worth a debate, nor an example."""
    rows = db.rows(
        f"""SELECT id, {READABLE} AS full_text FROM tweets_enriched
           WHERE id IN (SELECT unnest($ids::VARCHAR[])) AND label_source <> 'rule' ORDER BY id""",
        ids=list(ids),
    )
    return {row["id"]: row["full_text"] for row in rows}


def earlier_tweets(db: Db, tweet_id: str, limit: int) -> list[Row]:
    """By the same author, the latest first."""
    return db.rows(
        f"""SELECT id, day, full_text
            FROM tweets_enriched, (SELECT {HANDLE_KEY} AS author, created_at AS posted
                                   FROM tweets_enriched WHERE id = $id)
            WHERE {HANDLE_KEY} = author AND created_at < posted ORDER BY created_at DESC, id LIMIT $most""",
        id=tweet_id,
        most=limit,
    )


def context_ids(db: Db, tweet_id: str) -> list[str]:
    """The tweets that its context may quote."""
    return db.column(
        f"""SELECT DISTINCT id FROM (
                 SELECT unnest(list_append({REFERENCES}, in_reply_to)) AS id FROM tweets_enriched WHERE id = $id
                 UNION ALL SELECT id FROM tweets_enriched WHERE in_reply_to = $id
             ) WHERE id IS NOT NULL ORDER BY id""",
        id=tweet_id,
    )
