"""Labelled tweets, for learning and for evaluation."""

from collections.abc import Collection

from freemind_dagster.domain.answers import CASCADE
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.journal.given_labels import (
    ById,
    by_id,
)
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY, joined

_IN_IDS = "IN (SELECT unnest($ids::VARCHAR[]))"
_TWEETS = f"""SELECT id, {READABLE} AS full_text, ctx_before, {HANDLE_KEY} AS author
              FROM deduped_tweets JOIN tweet_context USING (id)
              WHERE NOT (in_reply_to IS NOT NULL AND list_contains($operators::VARCHAR[], {HANDLE_KEY}))"""


def by_an_llm(db: Db, limit: int) -> ById:
    """A fixed sample of the checked labels of which an LLM gave all five, and gave them validly."""
    theirs = " AND ".join(
        f"l_{label}.prompt_version IS NOT NULL AND NOT ends_with(l_{label}.llm_model, '+{CASCADE}')" for label in LABELS
    )
    valid = " AND ".join(f"t.{label} IS NOT NULL" for label in LABELS)
    return by_id(
        db.rows(
            f"""SELECT t.id, {", ".join(f"t.{label}" for label in LABELS)} FROM checked_labels t {joined(LABELS)}
                WHERE {theirs} AND {valid} ORDER BY md5(t.id) LIMIT $most""",
            most=limit,
        )
    )


def ids(db: Db) -> list[str]:
    return db.column("SELECT id FROM deduped_tweets")


def tweets(db: Db, accounts: Accounts, wanted: Collection[str]) -> list[Row]:
    """Text, parent and author, for those that are not operator replies."""
    return db.rows(f"{_TWEETS} AND id {_IN_IDS} ORDER BY id", operators=sorted(accounts.operator), ids=list(wanted))


def customer_sample(db: Db, accounts: Accounts, limit: int) -> list[Row]:
    return db.rows(
        f"{_TWEETS} AND NOT list_contains($operators::VARCHAR[], {HANDLE_KEY}) ORDER BY md5(id) LIMIT $most",
        operators=sorted(accounts.operator | accounts.incident),
        most=limit,
    )


def to_score(db: Db, wanted: Collection[str]) -> list[Row]:
    """Customers' published labels, or the machine's where a person decided; and each agent's own answer."""
    columns = ", ".join(
        f"""if(t.label_source = 'human', k.{label}, t.{label}) AS {label}, l_{label}.{label} AS {label}_answer,
            l_{label}.confidence AS {label}_confidence, l_{label}.llm_model AS {label}_model"""
        for label in LABELS
    )
    return db.rows(
        f"""SELECT t.id, t.full_text, t.author, t.label_source, {columns}
            FROM (SELECT *, {HANDLE_KEY} AS author FROM tweets_enriched) t
            JOIN checked_labels k ON k.id = t.id {joined(LABELS, "LEFT JOIN")}
            WHERE t.author_kind = 'customer' AND t.id {_IN_IDS} ORDER BY t.id""",
        ids=list(wanted),
    )


def declared_to_score(db: Db, label: Declaration, wanted: Collection[str]) -> list[Row]:
    """The machine's `value` for customers' tweets, whatever a person decided."""
    return db.rows(
        f"""SELECT t.id, t.author, if(k.utile IS false, $default, l.{label.name}) AS value, l.llm_model,
                   if(k.utile IS false OR l.label_source = 'rule', NULL, l.confidence) AS confidence
            FROM (SELECT id, {HANDLE_KEY} AS author FROM tweets_enriched WHERE author_kind = 'customer') t
            JOIN checked_labels k ON k.id = t.id JOIN {label.step} l ON l.id = t.id
            WHERE t.id {_IN_IDS} ORDER BY t.id""",
        default=label.default,
        ids=list(wanted),
    )
