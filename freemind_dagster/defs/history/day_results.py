"""Each day's own result of a check, for a run over several days, to which Dagster gives one result."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Executions
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as Events

from freemind_dagster.defs.history import entries

_ANY_DAY = "0000-00-00"


class Result(NamedTuple):
    passed: bool
    counts: tuple[tuple[str, int], ...] = ()


def store(
    instance: dg.DagsterInstance, run_id: str, results: Sequence[tuple[dg.AssetCheckSpec, Mapping[date, Result]]]
) -> None:
    """Straight into the table that the UI reads: as events, a first import's ten thousand would take half a minute."""
    now, rows = datetime.now(UTC).replace(tzinfo=None), []
    materialised = {
        asset: instance.get_latest_storage_id_by_partition(asset, dg.DagsterEventType.ASSET_MATERIALIZATION)
        for asset in {spec.asset_key for spec, _ in results}
    }
    with entries.index(instance) as db:
        next_event = (db.scalar(sqlalchemy.select(sqlalchemy.func.max(Events.c.id))) or 0) + 1
        for spec, by_day in results:
            check = {"asset_key": spec.asset_key.to_string(), "check_name": spec.name, "run_id": run_id}
            # The rows that say that it is planned or, with no run, the days' last report.
            days = Executions.c.partition.in_([day.isoformat() for day in by_day])
            db.execute(Executions.delete().filter_by(**check).where(days))
            events = {result: _serialised(spec, result, run_id) for result in set(by_day.values())}
            rows += [
                {
                    **check,
                    "partition": day,
                    "execution_status": "SUCCEEDED" if result.passed else "FAILED",
                    "evaluation_event": events[result].replace(_ANY_DAY, day),
                    "evaluation_event_timestamp": now,
                    "evaluation_event_storage_id": next_event,
                    "materialization_event_storage_id": materialised[spec.asset_key].get(day),
                }
                for day, result in zip(map(date.isoformat, by_day), by_day.values(), strict=True)
            ]
        if rows:
            db.execute(Executions.insert(), rows)


def _serialised(spec: dg.AssetCheckSpec, result: Result, run_id: str) -> str:
    evaluation = dg.AssetCheckEvaluation(
        spec.asset_key,
        spec.name,
        result.passed,
        dict(result.counts),
        severity=dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN,
        blocking=spec.blocking,
        partition=_ANY_DAY,
    )
    return dg.serialize_value(entries.entry(dg.DagsterEventType.ASSET_CHECK_EVALUATION, evaluation, run_id))
