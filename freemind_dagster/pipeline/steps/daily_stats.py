"""`daily_stats`: each day's volume and engagement."""

from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse.steps import daily_stats


def describe(run: Run, days: Days) -> None:
    with run.step("daily_stats", days) as db:
        daily_stats.build_daily(db, days)
