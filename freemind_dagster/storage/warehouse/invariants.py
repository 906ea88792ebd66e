"""What must always hold, recomputed in SQL from the tables and without the code that filled them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.declarations import Declaration, Declarations
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, VALUES
from freemind_dagster.domain.rules import MAX_WARNINGS, Rule, flagged
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared
from freemind_dagster.storage.warehouse.changes import UNFINISHED_DAYS
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import Column, Table, literal, literals
from freemind_dagster.storage.warehouse.tables import (
    CHECKED,
    CONTEXT,
    DEDUPED,
    ENRICHED,
    ID,
    LABEL_TABLES,
    RAW,
    STAGED,
)

SCHEMA = "schema"


@dataclass(frozen=True)
class Invariant:
    table: Table
    name: str
    description: str
    offenders: str
    """A query for the rows that break it, with their `id` and `day`."""
    shortcut: str = "false"
    """A condition on whole tables that is quicker to compute, and true only when no row breaks it."""


class Breach(NamedTuple):
    rows: int
    samples: list[Row]


def _where(table: Table, fault: str, shown: str = ", ".join(LABELS)) -> str:
    return f"SELECT id, day, {shown} FROM {table.name} WHERE {fault}"


def _same(first: str, second: str, columns: str) -> str:
    """Whether two tables have the same rows in any order. Different ones pass about once in 2^64."""
    return " = ".join(f"(SELECT (count(*), sum(hash(hash({columns})))) FROM {rows})" for rows in (first, second))


def _one_row_per_tweet(table: Table) -> Invariant:
    # A day that still waits for this step may lack rows, but never has too many.
    waiting = f"(SELECT day FROM pending_steps WHERE step = '{table.name}')"
    return Invariant(
        table,
        "one_row_per_tweet",
        "Each tweet has exactly one row, and each row a tweet.",
        f"""SELECT id, day, coalesce(n, 0) AS rows_found
            FROM (SELECT id, day, count(*) AS n FROM {table.name} GROUP BY ALL)
            FULL JOIN (SELECT id, day, true AS is_tweet FROM deduped_tweets) USING (id, day)
            WHERE n > 1 OR is_tweet IS NULL OR (n IS NULL AND day NOT IN {waiting})""",
        _same(table.name, DEDUPED.name, "id, day"),
    )


def _final_labels(table: Table) -> Iterator[Invariant]:
    outside = " OR ".join(
        f"{label} NOT IN ({literals(VALUES[label])}) OR ({label} IS NULL AND checker_status <> 'fail')"
        for label in LABELS
    )
    yield Invariant(
        table, "labels_in_domain", "Each label is in its domain, or NULL under fail.", _where(table, outside)
    )
    off_form = " OR ".join(f"{label} IS DISTINCT FROM {literal(value)}" for label, value in NOT_USEFUL_FORM.items())
    yield Invariant(
        table,
        "not_useful_form",
        "A tweet that is not useful is retour_client, autre, 0.",
        _where(table, f"NOT utile AND ({off_form})"),
    )
    off_range = " OR ".join(
        f"(sentiment = '{sentiment}' AND score_gravite NOT BETWEEN {gravity.low} AND {gravity.high})"
        for sentiment, gravity in GRAVITY.items()
    )
    yield Invariant(
        table,
        "score_in_range",
        "A useful tweet's score is in its sentiment's range.",
        _where(table, f"utile AND ({off_range})"),
    )
    yield _one_row_per_tweet(table)


_WARNINGS = f"len(list_intersect(rules_fired, [{literals(flagged('warn'))}]))"
_WRONG_STATUS = f"""checker_status IS DISTINCT FROM CASE
        WHEN list_has_any(rules_fired, [{literals(flagged("fail"))}]) THEN 'fail'
        WHEN {_WARNINGS} > 0 THEN 'warn' ELSE 'ok' END
    OR ({_WARNINGS} > {MAX_WARNINGS}) <> list_contains(rules_fired, '{Rule.TOO_MANY_WARNINGS.name}')
    OR to_json(rules_fired)::VARCHAR IS DISTINCT FROM (a2a_trace -> 'rules_fired')::VARCHAR"""
_STATUS = Invariant(
    CHECKED,
    "status_matches_flags",
    "The status is the worst flag of the rules that fired.",
    _where(CHECKED, _WRONG_STATUS, "checker_status, rules_fired"),
    f"""NOT EXISTS (
            WITH verdicts AS MATERIALIZED (SELECT DISTINCT checker_status, rules_fired, a2a_trace FROM checked_labels)
            FROM verdicts WHERE {_WRONG_STATUS})""",
)
_IMPORTED = "(FROM raw_tweets UNION ALL FROM staged_tweets)"
_RANK = "(import_id::HUGEINT << 64) + position"
_FIRST_OCCURRENCE = Invariant(
    DEDUPED,
    "first_occurrence_wins",
    "Each imported id is there once, as its first row, with the same text.",
    f"""WITH firsts AS (
           SELECT id, min((import_id, position, day, hash(full_text))) AS first
           FROM {_IMPORTED} GROUP BY id
       )
       SELECT id, coalesce(day, first[3]) AS day
       FROM firsts
       FULL JOIN (SELECT id, day, import_id, position, hash(full_text) AS text FROM deduped_tweets) USING (id)
       WHERE CASE WHEN day IS NULL
                  THEN first[3] NOT IN (SELECT day FROM pending_steps WHERE step = 'deduped_tweets')
                  ELSE first IS DISTINCT FROM (import_id, position, day, text) END""",
    _same(
        f"""(SELECT *, hash(full_text) AS text FROM {_IMPORTED}
             WHERE {_RANK} IN (SELECT min({_RANK}) FROM {_IMPORTED} GROUP BY id))""",
        "(SELECT *, hash(full_text) AS text FROM deduped_tweets)",
        "id, import_id, position, day, text",
    ),
)
_TEXT_UNCHANGED = Invariant(
    ENRICHED,
    "text_unchanged",
    "full_text is the imported text.",
    """SELECT id, day FROM (SELECT id, day, hash(full_text) AS text FROM tweets_enriched)
       ANTI JOIN (SELECT id, hash(full_text) AS text FROM deduped_tweets) USING (id, text)""",
    _same(ENRICHED.name, DEDUPED.name, "id, full_text"),
)
_VERDICT = ", ".join((*LABELS, "checker_status"))
_LABELS_UNCHANGED = Invariant(
    ENRICHED,
    "labels_as_checked",
    "Unless a person decided, the labels and the status are the checker's.",
    f"""SELECT id, day, {_VERDICT} FROM tweets_enriched
        WHERE label_source IN ('model', 'rule') AND day NOT IN {UNFINISHED_DAYS}
        EXCEPT SELECT id, day, {_VERDICT} FROM checked_labels""",
)


def _column_faults(column: Column) -> Iterator[str]:
    if column.required:
        yield f"{column.name} IS NULL"
    if column.values:
        yield f"{column.name} NOT IN ({literals(column.values)})"
    if column.between:
        yield f"{column.name} NOT BETWEEN {column.between[0]} AND {column.between[1]}"
    if column.pattern:
        yield f"NOT regexp_matches({column.name}, {literal(column.pattern)})"


def _declared(table: Table) -> Invariant:
    """The rows' part of a table's suite, in SQL, so that publishing can recheck it on every day at once."""
    faults = " OR ".join(fault for column in table.columns for fault in _column_faults(column))
    key = ", ".join(table.key)
    # A table that has the ids of `deduped_tweets` has ids as sound as those, which are checked in full.
    others = " OR ".join(fault for column in table.columns if column is not ID for fault in _column_faults(column))
    shortcut = f"{_same(table.name, DEDUPED.name, 'id')} AND NOT EXISTS (FROM {table.name} WHERE {others})"
    return Invariant(
        table,
        SCHEMA,
        "The columns, their types and their values are as declared, and the key is unique.",
        f"""SELECT id, day FROM {table.name} WHERE {faults} UNION ALL
            SELECT min(id), min(day) FROM {table.name} GROUP BY {key} HAVING count(*) > 1""",
        "false" if table in (RAW, DEDUPED) else shortcut,
    )


BLOCKING = (
    *map(_declared, (RAW, DEDUPED, *LABEL_TABLES.values(), ENRICHED)),
    _FIRST_OCCURRENCE,
    _one_row_per_tweet(CONTEXT),
    *_final_labels(CHECKED),
    _STATUS,
    *_final_labels(ENRICHED),
    _TEXT_UNCHANGED,
    _LABELS_UNCHANGED,
)


def schema_of(label: Declaration) -> Invariant:
    return _declared(declared.table(label))


def of_declared(declarations: Declarations) -> list[Invariant]:
    """What a home's declared labels add to `BLOCKING`."""
    wrong = " OR ".join(
        f"{one.name} NOT IN ({literals(one.names)}) OR (NOT utile AND {one.name} IS DISTINCT FROM '{one.default}')"
        for one in declarations
    )
    final = Invariant(
        ENRICHED,
        "declared_labels",
        "Each declared label has one of its values, and its default on a tweet that is not useful.",
        _where(ENRICHED, f"({wrong or 'false'}) AND day NOT IN {UNFINISHED_DAYS}", "utile"),
    )
    return [*map(schema_of, declarations), final]


# The rules that raise no flag, each with the invariant that its correction upholds.
CORRECTED = {
    rule: next(invariant for invariant in BLOCKING if (invariant.table, invariant.name) == (CHECKED, name))
    for rule, name in ((Rule.NOT_USEFUL, "not_useful_form"), (Rule.GRAVITY_RANGE, "score_in_range"))
}


def _on_days(invariant: Invariant) -> str:
    """The offenders' query over tables that hold only the given days, so that its cost is theirs."""
    on_days = f"(({ON_DAYS}) OR day IS NULL)"
    tables = {table.name: on_days for table in (invariant.table, DEDUPED)}
    if invariant is _FIRST_OCCURRENCE:  # an id's first row may be on any day
        ids = " UNION ALL ".join(
            f"SELECT id FROM main.{table.name} WHERE {on_days}" for table in (RAW, STAGED, DEDUPED)
        )
        tables |= {table.name: f"id IN ({ids})" for table in (RAW, STAGED)}
    narrowed = ", ".join(f"{name} AS NOT MATERIALIZED (FROM main.{name} WHERE {kept})" for name, kept in tables.items())
    return f"WITH {narrowed} FROM ({invariant.offenders}) WHERE {on_days}"


def breach(db: Db, invariant: Invariant, days: Days | None = None) -> Breach:
    """How many rows of these days (or of all) break an invariant, and up to ten of them."""
    offenders, parameters = (invariant.offenders, {}) if days is None else (_on_days(invariant), {"days": days})
    rows = db.rows(f"SELECT *, count(*) OVER () AS total FROM ({offenders}) LIMIT 10", **parameters)
    totals = [row.pop("total") for row in rows]
    return Breach(max(totals, default=0), rows)


def holds_everywhere(db: Db, invariant: Invariant) -> bool:
    """A quick way to be sure that it does. False proves nothing."""
    return bool(db.value(f"SELECT {invariant.shortcut}"))


def offenders_per_day(db: Db, invariant: Invariant, days: Days) -> dict[date, int]:
    rows = db.rows(
        f"SELECT day, count(*) AS n FROM ({_on_days(invariant)}) WHERE day IS NOT NULL GROUP BY day", days=days
    )
    return {row["day"]: row["n"] for row in rows}


def column_types(db: Db, table: Table) -> list[str]:
    return db.column(f"SELECT column_name || ' ' || column_type FROM (DESCRIBE {table.name})")


def declared_types(table: Table) -> list[str]:
    return [f"{column.name} {column.type}" for column in table.columns]


def has_declared_columns(db: Db, table: Table) -> bool:
    return set(column_types(db, table)) == set(declared_types(table))


def faults(db: Db, days: Days | None = None) -> list[str]:
    """Every blocking check that these days fail, or the whole database, in words."""
    if altered := [table.name for table in declared.tables(db).values() if not has_declared_columns(db, table)]:
        return [f"{name}: {SCHEMA} (its columns are not the declared ones)" for name in altered]
    blocking = (*BLOCKING, *of_declared(declared.of(db)))
    in_doubt = [held for held in blocking if days is not None or not holds_everywhere(db, held)]
    breaches = ((invariant, breach(db, invariant, days)) for invariant in in_doubt)
    return [
        f"{invariant.table.name}: {invariant.name} (rows at fault: {rows}, such as id {samples[0]['id']})"
        for invariant, (rows, samples) in breaches
        if rows
    ]
