"""The jobs. Each runs in one process, which holds the home's lock and imports the libraries once."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from freemind_dagster.defs import days
from freemind_dagster.defs.resources import Starter
from freemind_dagster.domain.flow import PUBLISHED
from freemind_dagster.pipeline.lifecycle import changed_days, running

PIPELINE, PUBLISH, IMPORT = "freemind_pipeline", "publish", "import_inbox"
OWN_ASSETS_TAG = "freemind/own_assets"


def pipeline_job(own_keys: Collection[dg.AssetKey], own_assets: str) -> Any:
    return dg.define_asset_job(
        PIPELINE,
        dg.AssetSelection.assets(PUBLISHED).upstream() | dg.AssetSelection.assets(*own_keys),
        description="Materialise every table for the selected days, then publish.",
        executor_def=dg.in_process_executor,
        tags={OWN_ASSETS_TAG: own_assets} if own_assets else None,
    )


def publish_job() -> Any:
    return dg.define_asset_job(
        PUBLISH, [PUBLISHED], description="Publish the warehouse as it stands.", executor_def=dg.in_process_executor
    )


def import_job(starter: Starter) -> dg.JobDefinition:
    @dg.op
    def read_inbox(context: dg.OpExecutionContext) -> None:
        with starter.started(context.instance, context.run.run_id, context.log.info) as run:
            running.import_new(run)
            days.register(context.instance, changed_days.backlog(run.home).known_days)

    @dg.job(
        name=IMPORT,
        description="Import the inbox's new files, and register their days.",
        executor_def=dg.in_process_executor,
        # It stores nothing. Given the user's instead, Dagster would make the sensor again, with a warning.
        resource_defs={"io_manager": dg.mem_io_manager},
    )
    def job() -> None:
        read_inbox()

    return job
