"""Fetching from X. The sensor polls within its tick: a run for each poll would be 175,000 runs a year."""

import time
from typing import TYPE_CHECKING

import dagster as dg

from freemind_dagster.defs import updating
from freemind_dagster.defs.history import reporting
from freemind_dagster.defs.resources import ReadSettings, Starter
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.feed import Feed
from freemind_dagster.domain.progress import counted, duration
from freemind_dagster.storage.home import Home, HomeBusy
from freemind_dagster.storage.journal import feed

if TYPE_CHECKING:  # the poller loads httpx, which a run with no feed doesn't need
    from freemind_dagster.pipeline.lifecycle.feed.polling import Polled

FETCH = "fetch_from_x"

_SECONDS_BETWEEN_POLLS = 180
# A tick is cut off at 60 s, and the last request may take 20.
_SECONDS_TO_POLL = 20
_RETRY = 3600


def fetch_job(starter: Starter) -> dg.JobDefinition:
    @dg.op
    def poll_x(context: dg.OpExecutionContext) -> None:
        from freemind_dagster.pipeline.lifecycle.feed import fetching

        try:
            with starter.started(context.instance, context.run.run_id, context.log.info) as run:
                polled = fetching.poll_and_erase(run, starter)
                reporting.catch_up(context.instance, run.home, context.log.warning)
        except (FreeMindError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        if polled.feed.stop and polled.feed.stop.kind != "cap":
            raise dg.Failure(_outcome(polled), allow_retries=False)
        context.log.info(_outcome(polled))

    description = "Import the new tweets from X's API, and erase the earlier versions of edited ones."
    return updating.one_step_job(FETCH, description, poll_x)


def x_sensor(job: dg.JobDefinition, read_settings: ReadSettings) -> dg.SensorDefinition:
    @dg.sensor(
        name="x_sensor",
        job=job,
        minimum_interval_seconds=_SECONDS_BETWEEN_POLLS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Import what is new on X, if there is a token. What takes more than a tick is left to the job."""
        settings = read_settings()
        if not settings.x_bearer_token or not settings.x_daily_posts:
            return dg.SkipReason("Off: it needs FREEMIND_X_BEARER_TOKEN, and x_daily_posts above 0.")
        from freemind_dagster.pipeline.lifecycle.feed import fetching

        home = Home(settings.home)
        state = feed.load(home.journal) if home.exists() else Feed()
        if _is_refused(state):
            return _request(context.instance)
        try:
            polled = fetching.poll_briefly(settings, context.log.debug, _SECONDS_TO_POLL)
        except HomeBusy:
            return dg.SkipReason("A run is under way. The next poll gets what is new.")
        if not polled or polled.out_of_time or polled.erased or _is_refused(polled.feed):
            return _request(context.instance)
        return dg.SkipReason(_outcome(polled))

    return tick


def _is_refused(state: Feed) -> bool:
    """It won't pass by itself. The job then asks instead, so that it shows as a failed run."""
    return state.stop is not None and state.stop.kind == "refused"


def _request(instance: dg.DagsterInstance) -> dg.RunRequest | dg.SkipReason:
    """A job that fails is tried again once an hour, not at every tick."""
    for last in instance.get_run_records(dg.RunsFilter(job_name=FETCH), limit=1):
        if not last.dagster_run.is_finished:
            return dg.SkipReason(f"The job {FETCH} is under way.")
        if last.dagster_run.is_failure and (wait := last.update_timestamp.timestamp() + _RETRY - time.time()) > 0:
            return dg.SkipReason(f"The job {FETCH} failed. It is tried again in {duration(wait)}.")
    return dg.RunRequest()


def _outcome(polled: "Polled") -> str:
    stop = polled.feed.stop
    return f"Fetched {counted(polled.tally['tweets'], 'new post')}." + (f" {stop.message}" if stop else "")
