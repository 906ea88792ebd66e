"""The daily schedule and the inbox sensor. A tick is cut off at 60 s, so the work itself is left to runs."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import dagster as dg

from freemind_dagster.defs import days, jobs
from freemind_dagster.defs.instance import fail_dead_runs
from freemind_dagster.defs.resources import ReadSettings
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.lifecycle import changed_days, importing, inbox, recovery
from freemind_dagster.pipeline.lifecycle.changed_days import note_changes
from freemind_dagster.storage.home import Home, HomeBusy


def _changed_days_request(
    instance: dg.DagsterInstance, backlog: changed_days.Backlog, run_key: str | None = None, job_name: str | None = None
) -> dg.RunRequest:
    return dg.RunRequest(
        run_key,
        job_name=job_name,
        tags=days.range_tags(instance, backlog.changed_days),
        run_config={"resources": {"run": {"config": {"only_changed": True}}}},
    )


def daily_schedule(pipeline: Any, read_settings: ReadSettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="daily_schedule",
        job=pipeline,
        cron_schedule="0 6 * * *",
        execution_timezone=DAY_ZONE.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Each morning, materialise every day that has changed."""
        settings = read_settings()
        home = Home(settings.home)
        if home.warehouse.is_current():
            with suppress(HomeBusy), home.lock(context.log.info, wait=False):  # whoever holds it has done the same
                note_changes(home, settings)
        backlog = changed_days.backlog(home)
        days.register(context.instance, backlog.known_days)
        if not backlog.changed_days:
            return dg.SkipReason("No day has changed.")
        return _changed_days_request(context.instance, backlog)

    return tick


def inbox_sensor(launched: Sequence[Any], read_settings: ReadSettings) -> dg.SensorDefinition:
    @dg.sensor(
        name="inbox_sensor",
        jobs=launched,
        minimum_interval_seconds=15,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Register every known day, have the inbox's new files imported, then have their days materialised."""
        settings, instance = read_settings(), context.instance
        home = Home(settings.home)
        fail_dead_runs(instance)
        # Read before the backlog, which then holds all that this import brought.
        last_import = next(iter(instance.get_runs(dg.RunsFilter(job_name=jobs.IMPORT), limit=1)), None)
        backlog = changed_days.backlog(home)
        days.register(instance, backlog.known_days)
        if last_import and not last_import.is_finished:
            return dg.SkipReason("An import is under way.")
        if last_import and context.cursor != last_import.run_id:
            context.update_cursor(last_import.run_id)
            if backlog.changed_days:
                return _changed_days_request(instance, backlog, last_import.run_id, jobs.PIPELINE)
            if backlog.unpublished:
                return dg.RunRequest(last_import.run_id, job_name=jobs.PUBLISH)
        files = inbox.settled(inbox.new_files(home, importing.read_options(settings)))
        if not files and not recovery.is_behind(home):
            return dg.SkipReason(f"No new file in {home.inbox}.")
        # An import that fails is tried again once an hour, not at every tick.
        attempt = repr((list(files.values()), time.time() // 3600))
        return dg.RunRequest(hashlib.sha256(attempt.encode()).hexdigest(), job_name=jobs.IMPORT)

    return tick
