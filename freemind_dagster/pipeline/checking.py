"""The checker's step."""

from functools import lru_cache

from freemind_dagster.domain.labels import AGENT, LABELS, Value
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.pipeline.run import Run
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.storage import checked, labelled
from freemind_dagster.storage.db import Days, Row
from freemind_dagster.storage.tables import CHECKED

_COLUMNS = [(label, f"{label}_error", f"{label}_raw") for label in LABELS]


def check_labels(run: Run, days: Days) -> None:
    accounts = run.settings.accounts
    with run.step(CHECKED.name, days) as db:
        db.clear_days(CHECKED, days)
        for cases in checked.cases(db, days):
            models = labelled.cascade_models(db, [case["id"] for case in cases])
            db.insert(CHECKED, [_checked_row(case, accounts, models.get(case["id"], ())) for case in cases])


def _checked_row(case: Row, accounts: Accounts, models: tuple[str | None, ...]) -> Row:
    answers = tuple(
        case[label] if case[error] is None else InvalidOutput(error=case[error], raw=case[raw])
        for label, error, raw in _COLUMNS
    )
    return {"id": case["id"], "day": case["day"], **_verdict(answers, facts_of_case(case, accounts), models)}


def facts_of_case(case: Row, accounts: Accounts) -> Facts:
    return facts_of(
        accounts,
        full_text=case["text_start"],
        ctx_before=case["ctx_before"],
        parent_author=case["parent_author"],
        retweeted_author=case["retweeted_author"],
        ref_authors=case["ref_authors"],
        ref_texts=case["ref_texts"],
    )


@lru_cache(maxsize=20_000)  # a million tweets have only a few thousand distinct cases
def _verdict(answers: tuple[Value | InvalidOutput | None, ...], facts: Facts, models: tuple[str | None, ...]) -> Row:
    labels, status, trace = check(dict(zip(LABELS, answers, strict=True)), facts)
    trace.answered_by = {AGENT[label]: model for label, model in zip(LABELS, models, strict=False) if model}
    row: Row = {"checker_status": status, "a2a_trace": trace.model_dump_json(), "rules_fired": trace.rules_fired}
    return row | {label: value for label, value in labels.items()}  # noqa: C416 - widens the keys' type
