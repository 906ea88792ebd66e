"""Counts and samples, for summaries and for Dagster's UI."""

import re
from datetime import date

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import Table

_PREVIEW_COLUMNS = 8


def rows_per_day(db: Db, table: Table, days: Days) -> dict[date, int]:
    rows = db.rows(f"SELECT day, count(*) AS n FROM {table.name} WHERE {ON_DAYS} GROUP BY day", days=days)
    return {row["day"]: row["n"] for row in rows}


def preview(db: Db, table: Table, day: date) -> list[Row]:
    """The key and the labels first, then numbers and dates. Never a free text."""
    labels = [column.name for column in table.columns if column.values]
    others = [column.name for column in table.columns if not re.search("VARCHAR|JSON", column.type)]
    shown = list(dict.fromkeys([*table.key, *labels, *others]))[:_PREVIEW_COLUMNS]
    return db.rows(f"SELECT {', '.join(shown)} FROM {table.name} WHERE day = $day LIMIT 3", day=day)


def status_counts(db: Db) -> dict[str, int]:
    rows = db.rows("SELECT checker_status, count(*) AS n FROM tweets_enriched GROUP BY ALL")
    return {row["checker_status"]: row["n"] for row in rows}


def rules_per_day(db: Db, days: Days) -> dict[str, dict[date, int]]:
    """On how many tweets each rule fired."""
    fired: dict[str, dict[date, int]] = {}
    each = f"SELECT day, unnest(rules_fired) AS rule FROM checked_labels WHERE {ON_DAYS}"
    for row in db.rows(f"SELECT rule, day, count(*) AS n FROM ({each}) GROUP BY ALL", days=days):
        fired.setdefault(row["rule"], {})[row["day"]] = row["n"]
    return fired


def rule_samples(db: Db, rule: str, days: Days) -> list[Row]:
    return db.rows(
        f"""SELECT id, {", ".join(LABELS)} FROM checked_labels
            WHERE {ON_DAYS} AND list_contains(rules_fired, $rule) LIMIT 10""",
        days=days,
        rule=rule,
    )
