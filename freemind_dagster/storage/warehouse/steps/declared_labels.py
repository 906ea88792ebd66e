"""The tables of the declared labels: following the declarations, finding who needs an answer, and storing it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.declarations import Declaration, Declarations
from freemind_dagster.storage import files
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes, declared
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.journal_copies import DECISIONS
from freemind_dagster.storage.warehouse.schema import Table, literal, literals
from freemind_dagster.storage.warehouse.slices import IN_SLICE
from freemind_dagster.storage.warehouse.steps.labels import write_questions
from freemind_dagster.storage.warehouse.tables import ENRICHED

if TYPE_CHECKING:
    import pyarrow as pa

_STOOD_IN = "label_source = 'model' AND prompt_version IS NULL"


def follow(db: Db, declarations: Declarations) -> None:
    """Add, drop and empty tables and columns. A label whose answers still hold keeps them."""
    before = {label.name: label for label in declared.of(db)}
    declared.record(db, declarations)
    # DuckDB can't alter a table whose rows the transaction has changed, so all the columns come first.
    for name in before.keys() - {label.name for label in declarations}:
        db.execute(f"DROP TABLE {before[name].step}")
        db.execute("DELETE FROM pending_steps WHERE step = $step", step=before[name].step)
        for column in declared.columns(before[name]):
            db.execute(f"ALTER TABLE {ENRICHED.name} DROP COLUMN {column.name}")
    for label in declarations:
        for column in declared.columns(label):
            db.execute(f"ALTER TABLE {ENRICHED.name} ADD COLUMN IF NOT EXISTS {column.name} {column.type}")
    days = changes.known_days(db)
    for label in declarations:
        old = before.get(label.name)
        if old is None or (old.definition, old.default, old.by) != (label.definition, label.default, label.by):
            db.execute(f"DROP TABLE IF EXISTS {label.step}")
            db.execute(declared.table(label).ddl)
            changes.step_started(db, label.step, days)
            # For the days that a run leaves for later.
            db.execute(
                f"""UPDATE {ENRICHED.name} SET {label.name} = {_today(label, label.name)}
                    WHERE {label.name} NOT IN ({literals(label.names)})"""
            )
        elif (old.today, old.was) != (label.today, label.was):
            changes.step_started(db, label.step, days)
    if days:
        changes.mark_unpublished(db)


def _today(label: Declaration, value: str) -> str:
    return f"[{literals(label.today.values())}][list_position([{literals(label.today)}], {value})]"


def final(declarations: Declarations, tweets: str, rows_of: Callable[[Table], str]) -> str:
    """A query for `id` and each label's two columns. `tweets` has `id`, the final `utile` and a review's `declared`."""
    columns, joins = ["t.id"], []
    for label in declarations:
        recorded = ", ".join(f"t.declared ->> {literal(name)}" for name in (label.name, *label.was))
        chosen = f"CASE WHEN t.declared IS NOT NULL THEN {_today(label, f'coalesce({recorded})')} END"
        given = f"if(t.utile IS false, {literal(label.default)}, {chosen})"
        columns += [
            f"coalesce({given}, d_{label.name}.{label.name}) AS {label.name}",
            f"if({given} IS NULL, d_{label.name}.confidence, 1) AS {label.confidence}",
        ]
        # A tweet that a review has just made useful has no answer until the next run.
        answered = f"(FROM {rows_of(declared.table(label))} WHERE label_source = 'model')"
        joins.append(f"LEFT JOIN {answered} d_{label.name} ON d_{label.name}.id = t.id")
    return f"SELECT {', '.join(columns)} FROM {tweets} t {' '.join(joins)}"


def days_stood_in(db: Db, label: Declaration) -> list[date]:
    """Those on which the built-in labeller answered for an LLM."""
    return db.column(f"SELECT DISTINCT day FROM {label.step} WHERE {_STOOD_IN}")


def list_tweets(db: Db, days: Days) -> None:
    """The temporary table `to_label`, which the functions below read on the same connection."""
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE to_label AS
            SELECT k.id, k.day, c.context_hash AS input_hash, coalesce(r.utile, k.utile, true) AS useful
            FROM (FROM checked_labels WHERE {ON_DAYS}) k JOIN (FROM tweet_context WHERE {ON_DAYS}) c ON c.id = k.id
            LEFT JOIN {DECISIONS} r ON r.id = k.id""",
        days=days,
    )


def drop_outdated(db: Db, label: Declaration, days: Days, *, llm_at_hand: bool, other_than: str | None) -> None:
    """With `other_than`, also the invalid answers and those of any other labeller. A paid one only yields to an LLM."""
    replaceable = "true" if llm_at_hand else "l.prompt_version IS NULL"
    db.execute(
        f"""DELETE FROM {label.step} WHERE {ON_DAYS} AND id IN (
                SELECT l.id FROM (FROM {label.step} WHERE {ON_DAYS}) l LEFT JOIN to_label t ON t.id = l.id
                WHERE t.useful IS DISTINCT FROM (l.label_source = 'model')
                   OR (t.useful AND {replaceable} AND (
                       l.input_hash <> t.input_hash OR l.labeller <> $labeller::VARCHAR
                       OR ($labeller IS NOT NULL AND l.error IS NOT NULL) OR ({llm_at_hand} AND {_STOOD_IN}))))""",
        days=days,
        labeller=other_than,
    )


def _lacking(label: Declaration) -> str:
    return f"(FROM to_label ANTI JOIN (SELECT id FROM {label.step} WHERE {ON_DAYS}) USING (id))"


def give_defaults(db: Db, label: Declaration, days: Days, run_id: str) -> None:
    db.execute(
        f"""INSERT INTO {label.step} BY NAME
            SELECT id, day, $value AS {label.name}, 1 AS confidence, 'rule' AS label_source, $run_id AS run_id
            FROM {_lacking(label)} WHERE NOT useful ORDER BY day""",
        days=days,
        value=label.default,
        run_id=run_id,
    )


def unlabelled(db: Db, label: Declaration, days: Days) -> Iterator[dict[str, Row]]:
    """The `id`, `day` and `input_hash` of each tweet that has no answer, in batches."""
    for batch in db.arrow(f"SELECT id, day, input_hash FROM {_lacking(label)}", days=days).to_batches(50_000):
        yield {row["id"]: row for row in batch.to_pylist()}


def _insert(label: Declaration, answers: str) -> str:
    return f"""INSERT INTO {label.step} BY NAME
               SELECT id, day, {label.name}, {label.confidence} AS confidence, 'model' AS label_source, input_hash,
                      $model AS labeller, $model AS llm_model, $run_id AS run_id
               FROM {answers} WHERE {label.name} IS NOT NULL"""


def store_early(db: Db, label: Declaration, days: Days, early: Sequence[Path], model: str, run_id: str) -> None:
    """Of the answers given beside A1 to A4's, those that are needed."""
    given = " UNION ALL ".join(f"FROM {files.sql_parquet(file)}" for file in early)
    needed = f"({given}) SEMI JOIN {_lacking(label)} USING (id, input_hash)"
    db.execute(_insert(label, needed), days=days, model=model, run_id=run_id)


def store_columns(db: Db, label: Declaration, answers: "pa.Table", model: str, run_id: str) -> None:
    with db.given("answers", answers):
        db.execute(_insert(label, "answers"), model=model, run_id=run_id)


def export_questions(
    db: Db, path: Path, labels: Sequence[Declaration], days: Days, *, reads_refs: bool
) -> dict[tuple[str, ...], int]:
    """As for the five labels: a file of the tweets that lack an answer, and how many have each list of `needs`."""
    if not labels:
        return {}
    lacking = " UNION ALL ".join(f"SELECT *, {literal(one.name)} AS needed FROM {_lacking(one)}" for one in labels)
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE to_ask AS
            SELECT id, day, input_hash, list_sort(list(needed)) AS needs FROM ({lacking}) GROUP BY ALL""",
        days=days,
    )
    if not (asked_days := db.column("SELECT DISTINCT day FROM to_ask ORDER BY day")):
        return {}
    asked = f"SELECT id, input_hash, needs FROM to_ask WHERE {IN_SLICE}"
    return write_questions(db, path, asked, asked_days, reads_refs=reads_refs, committed=False)
