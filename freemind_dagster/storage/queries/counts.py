"""Counts and samples, for summaries and for Dagster's UI."""

from datetime import date

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.schema import Table


def rows_per_day(db: Db, table: Table) -> dict[date, int]:
    return {row["day"]: row["n"] for row in db.rows(f"SELECT day, count(*) AS n FROM {table.name} GROUP BY day")}


def preview(db: Db, table: Table, days: Days) -> list[Row]:
    return db.rows(f"FROM {table.name} WHERE day {IN_DAYS} LIMIT 5", days=days)


def status_counts(db: Db) -> dict[str, int]:
    rows = db.rows("SELECT checker_status, count(*) AS n FROM tweets_enriched GROUP BY ALL")
    return {row["checker_status"]: row["n"] for row in rows}


def rule_counts(db: Db, days: Days) -> tuple[int, dict[str, int]]:
    """How many tweets were checked, and on how many each rule fired."""
    checked = f"checked_labels WHERE day {IN_DAYS}"
    fired = db.rows(
        f"SELECT rule, count(*) AS n FROM (SELECT unnest(rules_fired) AS rule FROM {checked}) GROUP BY ALL", days=days
    )
    return db.value(f"SELECT count(*) FROM {checked}", days=days), {row["rule"]: row["n"] for row in fired}


def rule_samples(db: Db, rule: str, days: Days) -> list[Row]:
    return db.rows(
        f"""SELECT id, full_text, utile, categorie, sentiment, type_probleme, score_gravite
            FROM (FROM checked_labels WHERE day {IN_DAYS} AND list_contains(rules_fired, $rule) LIMIT 10)
            JOIN deduped_tweets USING (id) ORDER BY id""",
        days=days,
        rule=rule,
    )
