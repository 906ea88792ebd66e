"""A label's values over time, on useful tweets by customers. `label` is always the name of a declared column."""

from collections.abc import Sequence
from datetime import date

from freemind_dagster.domain.days import Days, Window
from freemind_dagster.storage.queries.customers import CUSTOMERS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading.texts import READABLE

_USEFUL = f"(SELECT *, date_trunc('week', day)::DATE AS week FROM {CUSTOMERS} WHERE utile)"


def by_week(db: Db, label: str, first: date, last: date, whole: Days) -> list[Row]:
    """`customers` are those who wrote on the `whole` days."""
    return db.rows(
        f"""SELECT week, {label} AS value, count(*) AS tweets,
                   count(DISTINCT author) FILTER (day IN (SELECT unnest($whole::DATE[]))) AS customers
            FROM {_USEFUL} t WHERE day BETWEEN $first AND $last AND t.{label} IS NOT NULL GROUP BY 1, 2""",
        first=first,
        last=last,
        whole=list(whole),
    )


def examples(db: Db, label: str, confidence: str, wanted: Sequence[tuple[date, str]], count: int) -> list[Row]:
    """For each week and value, the surest tweets, by as many customers."""
    if not wanted:
        return []
    return db.rows(
        f"""WITH sure AS (
                SELECT t.week, t.{label} AS value, id, {READABLE} AS text, {confidence} AS certainty FROM {_USEFUL} t
                SEMI JOIN (SELECT unnest($weeks::DATE[]) AS week, unnest($values::VARCHAR[]) AS value) w
                    ON w.week = t.week AND w.value = t.{label}
                QUALIFY row_number() OVER (PARTITION BY t.week, t.{label}, author ORDER BY {confidence} DESC, id) = 1
            )
            FROM sure QUALIFY row_number() OVER (PARTITION BY week, value ORDER BY certainty DESC, id) <= $count
            ORDER BY certainty DESC, id""",
        weeks=[week for week, _ in wanted],
        values=[value for _, value in wanted],
        count=count,
    )


def latest(db: Db, label: str, confidence: str, window: Window, limit: int) -> list[Row]:
    """The newest first. A retweet only repeats somebody's words."""
    return db.rows(
        f"""SELECT id, day, author, {READABLE} AS text, t.{label} AS value, t.{confidence} AS certainty
            FROM {_USEFUL} t WHERE day BETWEEN $first AND $last AND NOT starts_with(full_text, 'RT @')
            ORDER BY created_at DESC, id LIMIT $limit""",
        first=window.first or date.min,
        last=window.last or date.max,
        limit=limit,
    )
