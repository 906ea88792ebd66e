"""The opt-in debates. They have no use for the run's resource, which would lock the home while models think."""

import dagster as dg

from freemind_dagster.defs.instance import PROCESS_TAG, this_process
from freemind_dagster.defs.resources import ReadSettings
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.flow import PUBLISHED
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.home import Home

DEBATES = "debates"
JOB = dg.define_asset_job(
    "debate_disputed",
    [DEBATES],
    description="Debate disputed tweets, within a budget.",
    executor_def=dg.in_process_executor,
)


def asset(read_settings: ReadSettings) -> dg.AssetsDefinition:
    @dg.asset(deps=[PUBLISHED], group_name="debates", kinds={"sqlite"})
    def debates(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """Verdicts on fails and doubtful grave tweets, for a person to validate. Off until `debate_budget` is set."""
        from freemind_dagster.debate.disputed import debate_disputed  # with the solver, which no daily run needs

        context.instance.add_run_tags(context.run.run_id, {PROCESS_TAG: this_process()})
        try:
            settings = read_settings()
            report = debate_disputed(settings, Home(settings.home), context.log.info)
        except FreeMindError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        counts = {"budget": settings.debate_budget, "requests": report.requests, "tweets_left": report.left}
        return dg.MaterializeResult(metadata={**counts, **report.states})

    return debates


def schedule(read_settings: ReadSettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=JOB,
        cron_schedule="0 7 * * *",
        execution_timezone=DAY_ZONE.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def debates_schedule() -> dg.RunRequest | dg.SkipReason:
        """Each morning, an hour after the pipeline, if there is a budget."""
        return dg.RunRequest() if read_settings().debate_budget else dg.SkipReason("debate_budget is 0.")

    return debates_schedule
