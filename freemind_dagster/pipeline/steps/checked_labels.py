"""The checker's step."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.labels import AGENT, LABELS
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.pipeline.run import Run
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.steps import checked_labels
from freemind_dagster.storage.warehouse.tables import CHECKED

if TYPE_CHECKING:
    import pyarrow as pa

_CONTEXT = ("text_start", "ctx_before", "parent_author", "retweeted_author", "ref_authors", "ref_texts")


def check_labels(run: Run, days: Days) -> None:
    accounts = run.settings.accounts
    with run.step(CHECKED.name, days) as db:
        db.clear_days(CHECKED, days)
        for cases in checked_labels.cases(db, days):
            places: dict[tuple[str, Facts], int] = {}
            keys = zip(cases["answers"].to_pylist(), _facts(cases, accounts), strict=True)
            verdict_of = [places.setdefault(key, len(places)) for key in keys]
            checked_labels.store(db, cases, [_verdict(*key) for key in places], verdict_of)


def _facts(cases: "pa.Table", accounts: Accounts) -> Iterator[Facts]:
    columns = (cases[name].to_numpy() for name in _CONTEXT)
    for text, parent, parent_author, retweeted_author, ref_authors, ref_texts in zip(*columns, strict=True):
        yield facts_of(
            accounts,
            full_text=text,
            ctx_before=parent,
            parent_author=parent_author,
            retweeted_author=retweeted_author,
            ref_authors=None if ref_authors is None else list(ref_authors),
            ref_texts=None if ref_texts is None else list(ref_texts),
        )


@lru_cache(maxsize=20_000)  # a million tweets have only a few thousand distinct cases
def _verdict(answers: str, facts: Facts) -> Row:
    given, models = json.loads(answers)
    values = [value if error is None else InvalidOutput(error=error, raw=raw) for value, error, raw in given]
    labels, status, trace = check(dict(zip(LABELS, values, strict=True)), facts)
    trace.answered_by = {AGENT[label]: model for label, model in zip(LABELS, models, strict=False) if model}
    row: Row = {"checker_status": status, "a2a_trace": trace.model_dump_json(), "rules_fired": trace.rules_fired}
    return row | {label: value for label, value in labels.items()}  # noqa: C416 - widens the keys' type
