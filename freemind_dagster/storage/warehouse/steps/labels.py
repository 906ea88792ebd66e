"""The five label tables: who needs a label, and storing the answers."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.labels import FIRST_LABELS, OPERATOR_REPLY, Label
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.reading import texts
from freemind_dagster.storage.warehouse.slices import results, sliced
from freemind_dagster.storage.warehouse.tables import CONTEXT, DEDUPED, LABEL_TABLES

if TYPE_CHECKING:
    import pyarrow as pa

# The SQL form of `handle_key`. A tweet with no author is by somebody who wrote no other.
HANDLE_KEY = "coalesce(nullif(lower(ltrim(trim(screen_name), '@')), ''), '?' || id)"
_OPERATOR_REPLY = f"(in_reply_to IS NOT NULL AND list_contains($operators::VARCHAR[], {HANDLE_KEY}))"


def joined(labels: Sequence[Label], how: str = "JOIN", *, in_slice: bool = False) -> str:
    """Join label tables to the tweets `t`, each under the alias `l_<label>`."""
    tables = {label: sliced(LABEL_TABLES[label]) if in_slice else LABEL_TABLES[label].name for label in labels}
    return " ".join(f"{how} {table} l_{label} ON l_{label}.id = t.id" for label, table in tables.items())


def label_operator_replies(db: Db, labels: Sequence[Label], days: Days, accounts: Accounts, run_id: str) -> int:
    """Give operator replies their fixed labels, take those from tweets that no longer are, and count the new ones."""
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE operator_replies AS
            SELECT id, day FROM deduped_tweets WHERE {ON_DAYS} AND {_OPERATOR_REPLY} ORDER BY day""",
        days=days,
        operators=sorted(accounts.operator),
    )
    return max(_label_by_rule(db, label, days, run_id) for label in labels)


def _label_by_rule(db: Db, label: Label, days: Days, run_id: str) -> int:
    table = LABEL_TABLES[label].name
    is_reply = "id IN (SELECT id FROM operator_replies)"
    db.execute(f"DELETE FROM {table} WHERE {ON_DAYS} AND (label_source = 'rule') <> ({is_reply})", days=days)
    count: int = db.value(
        f"""INSERT INTO {table} BY NAME
            SELECT id, day, $value AS {label}, 1 AS confidence, 'rule' AS label_source, $run_id AS run_id
            FROM operator_replies ANTI JOIN (FROM {table} WHERE {ON_DAYS}) USING (id) ORDER BY day""",
        days=days,
        value=OPERATOR_REPLY[label],
        run_id=run_id,
    )
    return count


def unlabelled(db: Db, label: Label, days: Days) -> Iterator[dict[str, date]]:
    """The day of each tweet that has no such label, in batches."""
    table = LABEL_TABLES[label].name
    select = f"SELECT id, day FROM deduped_tweets ANTI JOIN {table} USING (id) WHERE {ON_DAYS}"
    for batch in db.arrow(select, days=days).to_batches(50_000):
        yield dict(zip(batch["id"].to_pylist(), batch["day"].to_pylist(), strict=True))


def export_questions(
    db: Db, path: Path, labels: Sequence[Label], days: Days, labeller: str, relabel: bool, *, reads_refs: bool = False
) -> dict[tuple[Label, ...], int]:
    """Write the tweets that need one of `labels` to a Parquet file, with a list `needs` of which.

    `labels` is some of A1 to A4, or A5 alone. Returns how many tweets have each list of needs. A labeller that
    doesn't read `ctx_refs` is given a cut retweet whole. It reads only what is committed.
    """
    for_a5 = "score_gravite" in labels
    if for_a5:
        input_hash = _shown_to_a5("c.context_hash", "l_{label}.{label}", "l_{label}.labeller")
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

    asked = f"""
        SELECT t.id {known}, {input_hash} AS input_hash, list_concat({", ".join(map(needs, labels))}, []) AS needs
        FROM {sliced(DEDUPED)} t JOIN {sliced(CONTEXT)} c ON c.id = t.id
        {joined(FIRST_LABELS, in_slice=True) if for_a5 else ""} {joined(labels, "LEFT JOIN", in_slice=True)}
        WHERE len(needs) > 0"""
    return write_questions(
        db, path, asked, days, reads_refs=reads_refs, committed=True, labeller=labeller, relabel=relabel
    )


def write_questions(
    db: Db, path: Path, asked: str, days: Days, *, reads_refs: bool, committed: bool, **parameters: Any
) -> dict[tuple[Any, ...], int]:
    """`asked` is a query for one slice, with `id` and `needs`. Its rows get their day and their texts."""
    import pyarrow.parquet as pq

    text = texts.readable("t") if reads_refs else texts.whole_retweet(texts.readable("t"), "c.ref_texts[1]")
    select = f"""
        WITH asked AS MATERIALIZED ({asked})
        SELECT asked.*, t.day, {text} AS full_text, c.ctx_before, c.ctx_after, c.ctx_refs
        FROM asked JOIN {sliced(DEDUPED)} t USING (id) JOIN {sliced(CONTEXT)} c USING (id) ORDER BY t.day"""
    groups: Counter[tuple[Any, ...]] = Counter()
    with path.open("wb") as file, ExitStack() as stack:
        writer = None
        for _, rows in results(db, select, days, committed=committed, **parameters):
            writer = writer or stack.enter_context(pq.ParquetWriter(file, rows.schema, use_dictionary=False))
            writer.write_table(rows, row_group_size=20_000)
            groups.update(map(tuple, rows["needs"].to_pylist()))
    return groups


def _shown_to_a5(context_hash: str, value: str, labeller: str) -> str:
    """A5's `input_hash`. `value` and `labeller` are SQL for each of A1 to A4, in which `{label}` stands for it."""
    shown = ", ".join(f"{value}::VARCHAR, {labeller}".format(label=label) for label in FIRST_LABELS)
    return f"md5(to_json([{context_hash}, {shown}]))"


def store_columns(db: Db, label: Label, answers: "pa.Table", model: str, run_id: str, *, early: bool = False) -> None:
    """Store the built-in labeller's answers. `early` ones are A5's, given beside A1 to A4's and under their hash."""
    table = LABEL_TABLES[label].name
    input_hash = _shown_to_a5("input_hash", "{label}", "$model::VARCHAR") if early else "input_hash"
    with db.given("answers", answers):
        db.execute(f"DELETE FROM {table} WHERE id IN (SELECT id FROM answers)")
        db.execute(
            f"""INSERT INTO {table} BY NAME
                SELECT id, day, {label}, {label}_confidence AS confidence, {label}_probabilities AS probabilities,
                       'model' AS label_source, $model AS labeller, {input_hash} AS input_hash, $model AS llm_model,
                       $run_id AS run_id
                FROM answers""",
            model=model,
            run_id=run_id,
        )


def store(db: Db, label: Label, rows: Sequence[Row]) -> None:
    table = LABEL_TABLES[label]
    db.delete_ids(table, [row["id"] for row in rows])
    db.insert(table, rows)


def with_a_value(db: Db, label: Label, ids: Collection[str]) -> set[str]:
    select = f"SELECT id FROM {LABEL_TABLES[label].name} WHERE {label} IS NOT NULL"
    return set(db.column(f"{select} AND id IN (SELECT unnest($ids::VARCHAR[]))", ids=list(ids)))


def left_alone(db: Db, labeller: str) -> tuple[int, int]:
    """How many tweets carry another labeller's labels, and how many of those have a changed context since."""
    counts = db.rows(
        """SELECT count(*) AS kept, count(*) FILTER (input_hash <> context_hash) AS stale
           FROM labels_utile JOIN tweet_context USING (id) WHERE labeller <> $labeller""",
        labeller=labeller,
    )[0]
    return counts["kept"], counts["stale"]
