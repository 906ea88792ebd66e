"""The daily schedule and two sensors. A tick is cut off at 60 s, so the work is left to the job `update`."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

import dagster as dg

from freemind_dagster.defs import jobs, updating
from freemind_dagster.defs.history import pruning, reporting
from freemind_dagster.defs.instance import fail_dead_runs
from freemind_dagster.defs.resources import ReadSettings
from freemind_dagster.domain.progress import duration
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.lifecycle import changed_days, recovery, retention
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.storage.home import Home, HomeBusy

# After a failure the wait is a minute, and doubles each time up to an hour.
_FIRST_WAIT, _LONGEST_WAIT, _DOUBLINGS = 60, 3600, 6


def daily_schedule(update: Any, read_settings: ReadSettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="daily_schedule",
        job=update,
        cron_schedule="0 6 * * *",
        execution_timezone=DAY_ZONE.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Each morning, import the inbox, erase what is past `retention_days`, and materialise every changed day."""
        settings = read_settings()
        home = Home(settings.home)
        if home.is_busy() or inbox.new_files(home, importing.read_options(settings)) or recovery.is_behind(home):
            return dg.RunRequest()
        if home.exists():
            with suppress(HomeBusy), home.lock(context.log.info, wait=False):
                changed_days.note_changes(home, settings)
                reporting.catch_up(context.instance, home, context.log.warning)
                pruning.prune(context.instance, settings.history_days)
            if changed_days.backlog(home).has_work or retention.is_due(home, settings):
                return dg.RunRequest()
        return dg.SkipReason("No day has changed.")

    return tick


def inbox_sensor(update: Any, read_settings: ReadSettings) -> dg.SensorDefinition:
    @dg.sensor(
        name="inbox_sensor",
        jobs=[update],
        minimum_interval_seconds=15,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Keep the partitions true. Launch `update` for new files, for imported days, and again after a failure."""
        settings, instance = read_settings(), context.instance
        home = Home(settings.home)
        fail_dead_runs(instance)
        updates = instance.get_run_records(dg.RunsFilter(job_name=updating.UPDATE), limit=_DOUBLINGS + 1)
        if home.is_busy() or (updates and not updates[0].dagster_run.is_finished):
            return dg.SkipReason("A run is under way.")
        backlog = changed_days.backlog(home)
        if home.warehouse.is_current() and reporting.is_behind(instance, backlog):
            with suppress(HomeBusy), home.lock(context.log.info, wait=False):
                reporting.catch_up(instance, home, context.log.warning)
        files = inbox.settled(inbox.new_files(home, importing.read_options(settings)))
        offered = hashlib.sha256(repr(list(files.values())).encode()).hexdigest()
        if not files or offered == context.cursor:
            latest = instance.get_run_records(dg.RunsFilter(job_name=jobs.PIPELINE), limit=1)
            failures = _failures(updates) or _failures(latest)
            unfinished = backlog.has_work and (failures or changed_days.imported_since_last_run(home))
            if not (files or unfinished or recovery.is_behind(home)):
                return dg.SkipReason(f"No new file in {home.inbox}.")
            if (wait := _next_try(failures) - time.time()) > 0:
                return dg.SkipReason(f"The last run failed. It is tried again in {duration(wait)}.")
        context.update_cursor(offered)
        return dg.RunRequest(job_name=updating.UPDATE)

    return tick


def alerts_sensor(read_settings: ReadSettings) -> dg.SensorDefinition:
    @dg.sensor(
        name="alerts_sensor",
        minimum_interval_seconds=alerting.SECONDS_BETWEEN_LOOKS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Send what no new tweet brings on: a late case, a quiet feed, the brief, a failed run, and any retry."""
        settings, said = read_settings(), list[str]()
        if not alerting.is_on(settings):
            return dg.SkipReason("Off: it needs FREEMIND_NOTIFY_URLS or webhook_url.")
        filters = (dg.RunsFilter(job_name=job) for job in (updating.UPDATE, jobs.PIPELINE))
        latest = [record for one in filters for record in context.instance.get_run_records(one, limit=1)]
        ended = [record.end_time or record.update_timestamp.timestamp() for record in latest]
        failed = [end for end, record in zip(ended, latest, strict=True) if record.dagster_run.is_failure]
        is_last = failed and max(failed) == max(ended)
        alerting.between_runs(settings, said.append, datetime.fromtimestamp(max(failed), UTC) if is_last else None)
        return dg.SkipReason(" ".join(said) or "No alert is due.")

    return tick


def _failures(newest_first: Sequence[dg.RunRecord]) -> list[dg.RunRecord]:
    """Those since the last run that went well, or that a person cancelled."""
    return list(takewhile(lambda record: record.dagster_run.is_failure, newest_first))


def _next_try(failures: Sequence[dg.RunRecord]) -> float:
    if not failures:
        return 0
    ended = failures[0].end_time or failures[0].update_timestamp.timestamp()
    return float(ended + min(_FIRST_WAIT * 2 ** (len(failures) - 1), _LONGEST_WAIT))
