"""The jobs."""

import dagster as dg

from freemind_dagster.defs import days
from freemind_dagster.defs.assets import published
from freemind_dagster.defs.instance import PROCESS_TAG, this_process
from freemind_dagster.pipeline import importing, inbox, upkeep
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home

pipeline_job = dg.define_asset_job(
    "freemind_pipeline",
    dg.AssetSelection.assets(published).upstream(),
    description="Materialise every table for the selected days, then publish.",
)
publish_job = dg.define_asset_job("publish", [published], description="Publish the warehouse as it stands.")


@dg.op
def read_inbox(context: dg.OpExecutionContext) -> None:
    context.instance.add_run_tags(context.run.run_id, {PROCESS_TAG: this_process()})
    settings, say = load_settings(), context.log.info
    home = Home(settings.home)
    with home.lock(say):
        upkeep.catch_up(home, settings, say)
        inbox.import_inbox(home, importing.read_options(settings), say)
        days.register(context.instance, upkeep.backlog(home).known_days)


@dg.job(name="import_inbox", description="Import the inbox's new files, and register their days.")
def import_job() -> None:
    read_inbox()
