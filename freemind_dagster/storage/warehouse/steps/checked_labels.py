"""What the checker reads, and storing its verdicts."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from freemind_dagster.domain.answers import CASCADE
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import slices
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.slices import sliced
from freemind_dagster.storage.warehouse.steps.labels import joined
from freemind_dagster.storage.warehouse.tables import CHECKED, CONTEXT, DEDUPED

if TYPE_CHECKING:
    import pyarrow as pa


_ANSWERS = ", ".join(
    f"[to_json(l_{label}.{label}), to_json(l_{label}.error), to_json(l_{label}.raw_answer)]" for label in LABELS
)
_MODELS = ", ".join(
    f"if(l_{label}.{label} IS NULL AND l_{label}.error IS NULL, NULL, l_{label}.llm_model)" for label in LABELS
)
_CASES = f"""
SELECT t.id, t.day,
       json_array([{_ANSWERS}], if(contains(l_utile.labeller, ' {CASCADE}='), [{_MODELS}], [])) AS answers,
       if(starts_with(t.full_text, 'RT'), left(t.full_text, 64), '') AS text_start,
       c.ctx_before, c.parent_author, c.retweeted_author, c.ref_authors, c.ref_texts
FROM {sliced(DEDUPED)} t JOIN {sliced(CONTEXT)} c ON c.id = t.id {joined(LABELS, in_slice=True)}
ORDER BY t.day
"""


def cases(db: Db, days: Days) -> Iterator["pa.Table"]:
    """The tweets that have their five answers, a slice at a time.

    `answers` is a JSON pair: each agent's value, error and raw answer; and after a cascade, each answer's model.
    """
    return (rows for _, rows in slices.results(db, _CASES, days))


def store(db: Db, cases: "pa.Table", verdicts: Sequence[Row], verdict_of: Sequence[int]) -> None:
    """Tweets share few verdicts, so each case comes with the place of its own among them."""
    import pyarrow as pa

    if verdicts:
        rows = pa.Table.from_pylist(verdicts).take(pa.array(verdict_of, pa.int32()))
        db.append(CHECKED, rows.append_column("id", cases["id"]).append_column("day", cases["day"]))
