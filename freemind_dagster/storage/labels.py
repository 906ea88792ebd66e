"""The five label tables: who needs a label, and storing the answers."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from pathlib import Path

from freemind_dagster.domain.labels import FIRST_LABELS, OPERATOR_REPLY, Label
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage import files
from freemind_dagster.storage.db import IN_DAYS, Days, Db, Row
from freemind_dagster.storage.tables import LABEL_TABLES

# The SQL form of `handle_key`.
HANDLE_KEY = "lower(ltrim(trim(screen_name), '@'))"
_OPERATOR_REPLY = f"(in_reply_to IS NOT NULL AND list_contains($operators::VARCHAR[], {HANDLE_KEY}))"


def joined(labels: Sequence[Label], how: str = "JOIN") -> str:
    """Join label tables to the tweets `t`, each under the alias `l_<label>`."""
    return " ".join(f"{how} {LABEL_TABLES[label].name} l_{label} ON l_{label}.id = t.id" for label in labels)


def label_operator_replies(db: Db, label: Label, days: Days, accounts: Accounts, run_id: str) -> int:
    """Give operator replies their fixed label, take it from tweets that no longer are, and count the new ones."""
    table = LABEL_TABLES[label].name
    replies = f"(SELECT id, day FROM deduped_tweets WHERE day {IN_DAYS} AND {_OPERATOR_REPLY})"
    operators = sorted(accounts.operator)
    db.execute(
        f"DELETE FROM {table} WHERE day {IN_DAYS} AND (label_source = 'rule') <> (id IN (SELECT id FROM {replies}))",
        days=days,
        operators=operators,
    )
    count: int = db.value(
        f"""INSERT INTO {table} BY NAME
            SELECT id, day, $value AS {label}, 1 AS confidence, 'rule' AS label_source, $run_id AS run_id
            FROM {replies} ANTI JOIN {table} USING (id)""",
        days=days,
        operators=operators,
        value=OPERATOR_REPLY[label],
        run_id=run_id,
    )
    return count


def unlabelled(db: Db, label: Label, days: Days) -> Iterator[dict[str, date]]:
    """The day of each tweet that has no such label, in batches."""
    table = LABEL_TABLES[label].name
    select = f"SELECT id, day FROM deduped_tweets ANTI JOIN {table} USING (id) WHERE day {IN_DAYS}"
    for batch in db.arrow(select, days=days).to_batches(50_000):
        yield dict(zip(batch["id"].to_pylist(), batch["day"].to_pylist(), strict=True))


def export_questions(
    db: Db, path: Path, labels: Sequence[Label], days: Days, labeller: str, relabel: bool
) -> dict[tuple[Label, ...], int]:
    """Write the tweets that need one of `labels` to a Parquet file, with a list `needs` of which.

    `labels` is some of A1 to A4, or A5 alone. Returns how many tweets have each list of needs.
    """
    for_a5 = "score_gravite" in labels
    if for_a5:
        shown = ", ".join(f"l_{label}.{label}::VARCHAR, l_{label}.labeller" for label in FIRST_LABELS)
        input_hash = f"md5(to_json([c.context_hash, {shown}]))"
        known = "".join(f", l_{label}.{label}" for label in FIRST_LABELS)
    else:
        input_hash, known = "c.context_hash", ""

    def needs(label: Label) -> str:
        stored = f"l_{label}"
        # A5 follows A1 to A4: once they are this labeller's, it is too, even if their run was cut short.
        ours = f"$labeller IN ({stored}.labeller, l_utile.labeller)" if for_a5 else f"{stored}.labeller = $labeller"
        return f"""CASE WHEN {stored}.id IS NULL OR ({stored}.label_source = 'model' AND (
                       ({stored}.input_hash <> {input_hash} AND {ours})
                       OR ($relabel AND ({stored}.labeller <> $labeller OR {stored}.error IS NOT NULL))
                   )) THEN ['{label}'] END"""

    db.execute(
        f"""COPY (
                SELECT t.id, t.day, t.full_text, c.ctx_before, c.ctx_after, c.ctx_refs {known},
                       {input_hash} AS input_hash, list_concat({", ".join(map(needs, labels))}, []) AS needs
                FROM deduped_tweets t JOIN tweet_context c ON c.id = t.id
                {joined(FIRST_LABELS) if for_a5 else ""} {joined(labels, "LEFT JOIN")}
                WHERE t.day {IN_DAYS} AND len(needs) > 0 ORDER BY t.day
            ) TO {files.sql_path(path)} (FORMAT parquet, ROW_GROUP_SIZE 20000)""",
        days=days,
        labeller=labeller,
        relabel=relabel,
    )
    groups = db.rows(f"SELECT needs, count(*) AS n FROM {files.sql_parquet(path)} GROUP BY needs")
    return {tuple(group["needs"]): group["n"] for group in groups}


def store(db: Db, label: Label, rows: Sequence[Row]) -> None:
    table = LABEL_TABLES[label]
    db.delete_ids(table, [row["id"] for row in rows])
    db.insert(table, rows)


def drop_raw_answers(db: Db, ids: Collection[str]) -> None:
    for table in LABEL_TABLES.values():
        db.execute(
            f"UPDATE {table.name} SET raw_answer = NULL WHERE id IN (SELECT unnest($ids::VARCHAR[]))", ids=list(ids)
        )


def left_alone(db: Db, labeller: str) -> tuple[int, int]:
    """How many tweets carry another labeller's labels, and how many of those have a changed context since."""
    counts = db.rows(
        """SELECT count(*) AS kept, count(*) FILTER (input_hash <> context_hash) AS stale
           FROM labels_utile JOIN tweet_context USING (id) WHERE labeller <> $labeller""",
        labeller=labeller,
    )[0]
    return counts["kept"], counts["stale"]
