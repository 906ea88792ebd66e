"""Samples of customers' tweets. The same tweets are drawn every time, and a larger sample holds a smaller one."""

from collections.abc import Collection, Sequence

from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading import texts
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

_BY_A_CUSTOMER = f"NOT list_contains($accounts::VARCHAR[], {HANDLE_KEY})"
_IN_IDS = "IN (SELECT unnest($ids::VARCHAR[]))"


def imported_texts(db: Db, accounts: Accounts, import_ids: Sequence[int], count: int) -> list[str]:
    return db.column(
        f"""SELECT full_text FROM deduped_tweets
            WHERE import_id BETWEEN $first AND $last AND {_BY_A_CUSTOMER} ORDER BY hash(id) LIMIT $count""",
        first=min(import_ids),
        last=max(import_ids),
        accounts=sorted(accounts.operator | accounts.incident),
        count=count,
    )


def labelled_ids(db: Db, accounts: Accounts, count: int, among: Collection[str] | None = None) -> list[str]:
    return db.column(
        f"""SELECT id FROM deduped_tweets SEMI JOIN checked_labels USING (id)
            WHERE {_BY_A_CUSTOMER} AND ($any OR id {_IN_IDS}) ORDER BY md5(id) LIMIT $count""",
        accounts=sorted(accounts.operator | accounts.incident),
        any=among is None,
        ids=list(among or ()),
        count=count,
    )


def with_machine_labels(db: Db, ids: Collection[str], labels: Declarations, *, reads_refs: bool) -> list[Row]:
    """What the agents and the checker are shown, as in a run; and what they said, whatever a person decided."""
    text = texts.readable("t") if reads_refs else texts.whole_retweet(texts.readable("t"), "c.ref_texts[1]")
    columns = [
        *(f"k.{label}" for label in LABELS),
        *(f"l_{one.name}.{one.name}, l_{one.name}.labeller AS {one.step}" for one in labels),
    ]
    joins = " ".join(f"LEFT JOIN {one.step} l_{one.name} ON l_{one.name}.id = t.id" for one in labels)
    return db.rows(
        f"""SELECT t.id, {text} AS full_text, t.author, c.* EXCLUDE (id), {", ".join(columns)}
            FROM (SELECT *, {HANDLE_KEY} AS author FROM deduped_tweets) t
            JOIN tweet_context c ON c.id = t.id JOIN checked_labels k ON k.id = t.id {joins}
            WHERE t.id {_IN_IDS} ORDER BY md5(t.id)""",
        ids=list(ids),
    )
