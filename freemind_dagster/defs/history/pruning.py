"""Deleting old runs. What gives a partition or a check its status stays."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import sqlalchemy as sql
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Executions
from dagster._core.storage.event_log.schema import AssetEventTagsTable as Tags
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as Events

from freemind_dagster.defs.history import entries, shards
from freemind_dagster.defs.history.reporting import failed_attempts

_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_STATUS_EVENTS = [dg.DagsterEventType.ASSET_MATERIALIZATION.value, dg.DagsterEventType.ASSET_OBSERVATION.value]
_AT_ONCE = 500


def prune(instance: dg.DagsterInstance, history_days: int) -> int:
    """Returns how many runs were deleted. If it is cut short, the next call finishes."""
    limit = datetime.now(UTC) - timedelta(days=min(history_days, 36_500))
    old = set(instance.get_run_ids(dg.RunsFilter(statuses=_FINISHED, created_before=limit)))
    if not old:
        return 0
    # A partition is red only while the run that failed on it exists.
    old -= {run for asset in instance.all_asset_keys() for run in failed_attempts(instance, asset).values()}
    if not old:
        return 0
    runs = sorted(old)
    for start in range(0, len(runs), _AT_ONCE):
        _delete_events(instance, runs[start : start + _AT_ONCE], limit)
    for run_id in runs:
        shards.delete(instance, run_id)
        instance.run_storage.delete_run(run_id)
    shards.shrink_index(instance)
    return len(runs)


def _delete_events(instance: dg.DagsterInstance, runs: list[str], limit: datetime) -> None:
    before = limit.replace(tzinfo=None)
    latest_events = (
        sql.select(sql.func.max(Events.c.id))
        .where(Events.c.dagster_event_type.in_(_STATUS_EVENTS))
        .group_by(Events.c.asset_key, Events.c.partition, Events.c.dagster_event_type)
    )
    with entries.index(instance) as db:
        # Besides these runs', the older events that have no run, or that outlived theirs and are now superseded.
        outlived = Events.c.dagster_event_type.in_(_STATUS_EVENTS) & (Events.c.timestamp < before)
        db.execute(Events.delete().where(Events.c.run_id.in_(runs) | outlived, Events.c.id.not_in(latest_events)))
        db.execute(Tags.delete().where(Tags.c.event_id.not_in(sql.select(Events.c.id))))
        old = Executions.c.run_id.in_(runs) | (Executions.c.evaluation_event_timestamp < before)
        db.execute(Executions.delete().where(old, Executions.c.id.not_in(entries.LATEST_RESULTS)))
