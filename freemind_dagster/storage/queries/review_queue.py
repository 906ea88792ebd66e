"""The tweets that a person should look at, most valuable first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from freemind_dagster.domain.labels import Label
from freemind_dagster.domain.rules import Rule, flagged
from freemind_dagster.storage.queries import explorer
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.schema import literals
from freemind_dagster.storage.warehouse.steps.labels import joined

# In the queue's order. `untyped` is PROBLEM_WITHOUT_TYPE alone, which also fires on many correct labels.
Reason = Literal["fail", "warn", "doubt", "untyped"]
REASONS: tuple[Reason, ...] = get_args(Reason)

_TELLING = [name for name in flagged("warn") if name != Rule.PROBLEM_WITHOUT_TYPE.name]
_REASON = f"""CASE WHEN checker_status = 'fail' THEN 'fail'
                   WHEN checker_status = 'warn' AND list_has_any(
                       a2a_trace ->> '$.rules_fired[*]', [{literals(_TELLING)}]) THEN 'warn'
                   WHEN confidence < $doubt_below THEN 'doubt'
                   WHEN checker_status = 'warn' THEN 'untyped' END"""
# The chance that the subject is wrong, times the cost: the gravest tweet counts double. Sentiment is left out, as its
# ten close values make it the least sure label of most tweets, and the least harmful to miss by one.
_SUBJECT: tuple[Label, ...] = ("utile", "categorie", "type_probleme")
_SURE = "l_utile.confidence * if(t.utile, l_categorie.confidence * l_type_probleme.confidence, 1)"
_STAKE = f"(1 - coalesce({_SURE}, 0.5)) * (1 + greatest(coalesce(t.score_gravite, 0), 0) / 10)"
ORDERS = {"value": f"list_position([{literals(REASONS)}], reason), stake DESC", **explorer.ORDERS}


@dataclass(frozen=True)
class Queue:
    counts: dict[Reason, int]
    rows: list[Row]


def read(
    db: Db,
    doubt_below: float,
    *,
    filters: Filters | None = None,
    reasons: Sequence[Reason] = (),
    order: str = "value",
    last: Sequence[str] = (),
    limit: int = explorer.PAGE_SIZE,
) -> Queue:
    """`counts` covers every reason. The tweets in `last` go to the end, in that order."""
    condition, values = (filters or Filters()).where()
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE queue AS
            SELECT t.*, {_STAKE} AS stake FROM (
                SELECT id, day, created_at, utile, score_gravite, confidence, {_REASON} AS reason FROM tweets_enriched
                WHERE label_source = 'model' AND {condition} AND reason IS NOT NULL
            ) t {joined(_SUBJECT, "LEFT JOIN")}""",
        doubt_below=doubt_below,
        **values,
    )
    counts = {row["reason"]: row["n"] for row in db.rows("SELECT reason, count(*) AS n FROM queue GROUP BY reason")}
    keys = db.rows(
        f"""SELECT id, day, reason
            FROM queue LEFT JOIN unnest($last::VARCHAR[]) WITH ORDINALITY later(id, place) USING (id)
            WHERE list_contains($reasons::VARCHAR[], reason)
            ORDER BY place NULLS FIRST, {ORDERS[order]}, id LIMIT $limit""",
        last=list(dict.fromkeys(last)),
        reasons=list(reasons or REASONS),
        limit=limit,
    )
    return Queue({reason: counts.get(reason, 0) for reason in REASONS}, explorer.with_texts(db, keys))
