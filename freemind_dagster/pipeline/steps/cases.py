"""`cases`: each customer's useful tweets, with a state and a priority."""

from freemind_dagster.domain import flags
from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.journal import case_actions
from freemind_dagster.storage.warehouse.cases import copies
from freemind_dagster.storage.warehouse.steps import cases
from freemind_dagster.storage.warehouse.tables import CASES


def group_cases(run: Run, days: Days) -> None:
    with run.step(CASES.name, days) as db:
        actions = case_actions.since(run.home.journal, copies.last_copied(db))
        run.tally["case_customers"] += cases.fill(
            db, days, actions, run.settings, flags.load(run.home.root, run.settings.branding)
        )
