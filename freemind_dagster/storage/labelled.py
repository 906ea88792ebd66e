"""Labelled tweets, for learning and for evaluation."""

from collections.abc import Collection, Mapping

from freemind_dagster.domain.answers import CASCADE
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage import events, reviews
from freemind_dagster.storage.db import Db, Row
from freemind_dagster.storage.journal import Journal
from freemind_dagster.storage.labels import HANDLE_KEY, joined

ById = dict[str, dict[Label, Value]]

_TAUGHT, _SET_ASIDE = "file_labels", "file_labels_set_aside"
_IN_IDS = "IN (SELECT unnest($ids::VARCHAR[]))"
_TWEETS = f"""SELECT id, full_text, ctx_before, {HANDLE_KEY} AS author
              FROM deduped_tweets JOIN tweet_context USING (id)
              WHERE NOT (in_reply_to IS NOT NULL AND list_contains($operators::VARCHAR[], {HANDLE_KEY}))"""


def decided(journal: Journal) -> ById:
    """People's standing decisions, straight from the journal. A debate's verdict is not one."""
    latest = {row["id"]: row for row in reviews.since(journal, 0)}
    return _by_id([row for row in latest.values() if row["utile"] is not None and row["label_source"] == "human"])


def from_files(journal: Journal) -> ById:
    """What labels files have given since they were last set aside. The latest file wins."""
    with events.log(journal) as log:
        start = max((event.id for event in log.read(_SET_ASIDE)), default=0)
        return _by_id([event.data | {"id": event.subject} for event in log.read(_TAUGHT, after=start)])


def keep_file(journal: Journal, labels: Mapping[str, Mapping[Label, Value]], *, replace: bool) -> None:
    """One event a tweet, so that `forget` erases that tweet's and no other."""
    kept = {} if replace else from_files(journal)
    with events.log(journal, exclusive=True) as log:
        if replace:
            log.add(_SET_ASIDE, "", {})
        for tweet_id, given in labels.items():
            if kept.get(tweet_id) != given:
                log.add(_TAUGHT, tweet_id, {str(label): given[label] for label in LABELS}, tweet_id=tweet_id)


def by_an_llm(db: Db, limit: int) -> ById:
    """A fixed sample of the checked labels of which an LLM gave all five, and gave them validly."""
    theirs = " AND ".join(
        f"l_{label}.prompt_version IS NOT NULL AND NOT ends_with(l_{label}.llm_model, '+{CASCADE}')" for label in LABELS
    )
    valid = " AND ".join(f"t.{label} IS NOT NULL" for label in LABELS)
    return _by_id(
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
        f"""SELECT t.id, t.full_text, {HANDLE_KEY} AS author, t.label_source, {columns}
            FROM tweets_enriched t JOIN checked_labels k ON k.id = t.id {joined(LABELS, "LEFT JOIN")}
            WHERE t.author_kind = 'customer' AND t.id {_IN_IDS} ORDER BY t.id""",
        ids=list(wanted),
    )


def _by_id(rows: list[Row]) -> ById:
    return {row["id"]: {label: row[label] for label in LABELS} for row in rows}
