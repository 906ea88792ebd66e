"""The Dagster code location."""

import dagster as dg

from freemind_dagster.defs.assets import ASSETS
from freemind_dagster.defs.automation import daily_schedule, inbox_sensor
from freemind_dagster.defs.checks import CHECKS
from freemind_dagster.defs.debates import debates, debates_job, debates_schedule
from freemind_dagster.defs.jobs import import_job, pipeline_job, publish_job
from freemind_dagster.defs.resources import RunResource

defs = dg.Definitions(
    assets=[*ASSETS, debates],
    asset_checks=CHECKS,
    jobs=[pipeline_job, publish_job, import_job, debates_job],
    schedules=[daily_schedule, debates_schedule],
    sensors=[inbox_sensor],
    resources={"run": RunResource()},
    # One process a run: it holds the home's lock, and imports the libraries once.
    executor=dg.in_process_executor,
)
