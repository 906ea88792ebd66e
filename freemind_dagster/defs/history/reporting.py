"""Telling Dagster of the days that were published without it: after a review, an erasure or a restoration."""

import dagster as dg
from dagster._core.events import StepMaterializationData

from freemind_dagster.defs import days as partitions
from freemind_dagster.defs import metadata
from freemind_dagster.defs.checks import DAILY_BLOCKING, declared_spec
from freemind_dagster.defs.history import day_results, entries
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flow import PUBLISHED, UPSTREAM, ancestors, with_labels
from freemind_dagster.domain.progress import Say
from freemind_dagster.pipeline.lifecycle import changed_days
from freemind_dagster.pipeline.lifecycle.changed_days import Backlog
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.warehouse import changes, declared
from freemind_dagster.storage.warehouse.tables import BRIEFS, TABLES

_DAILY = [TABLES[name] for name in UPSTREAM if name != PUBLISHED]
_OUTSIDE = "Published outside Dagster, after every blocking check passed."


def is_behind(instance: dg.DagsterInstance, backlog: Backlog) -> bool:
    return not partitions.are_registered(instance, backlog.known_days) or bool(_to_report(instance, backlog))


def catch_up(instance: dg.DagsterInstance, home: Home, say: Say) -> None:
    """Make Dagster show the home's days as they are. Only for the holder of the home's lock."""
    backlog = changed_days.backlog(home)
    partitions.register(instance, backlog.known_days, say)
    if days := _to_report(instance, backlog):
        _report(instance, home, days)
    if backlog.unreported_days:
        with home.warehouse.write() as db:
            changes.mark_reported(db)


def failed_attempts(instance: dg.DagsterInstance, asset: dg.AssetKey) -> dict[str, str]:
    """The partitions that are red, each with the run that made it so."""
    storage = instance.event_log_storage
    attempts = storage.get_latest_asset_partition_materialization_attempts_without_materializations(asset)
    runs = sorted({run_id for run_id, _ in attempts.values()})
    failed = instance.get_run_ids(dg.RunsFilter(runs, statuses=[dg.DagsterRunStatus.FAILURE])) if runs else ()
    return {key: run_id for key, (run_id, _) in attempts.items() if run_id in failed}


def _to_report(instance: dg.DagsterInstance, backlog: Backlog) -> Days:
    """Also the finished days that Dagster lacks, or that an earlier release's failed range left red."""
    last = dg.AssetKey(BRIEFS.name)  # any step's failure shows there
    green = instance.get_materialized_partitions(last) - failed_attempts(instance, last).keys()
    finished = sorted(set(backlog.known_days) - set(backlog.changed_days))
    return [day for day in finished if day in backlog.unreported_days or day.isoformat() not in green]


def _report(instance: dg.DagsterInstance, home: Home, days: Days) -> None:
    with home.warehouse.read() as db:
        labels = declared.of(db)
        # Inputs first: the UI calls an asset unsynced when one of them was stored after it.
        flow = with_labels(labels)
        tables = sorted((*_DAILY, *map(declared.table, labels)), key=lambda table: len(ancestors(table.name, flow)))
        rows = {table.name: counts.rows_per_day(db, table, days) for table in tables}
        published = metadata.publication(home, counts.status_counts(db))
    reports = [
        dg.AssetMaterialization(name, _OUTSIDE, metadata.day_count(per_day.get(day, 0)), day.isoformat())
        for name, per_day in rows.items()
        for day in days
    ]
    kind = dg.DagsterEventType.ASSET_MATERIALIZATION
    instance.event_log_storage.store_event_batch([entries.entry(kind, StepMaterializationData(one)) for one in reports])
    instance.report_runless_asset_event(dg.AssetMaterialization(PUBLISHED, _OUTSIDE, published))
    passed = dict.fromkeys(days, day_results.Result(passed=True))
    specs = (*DAILY_BLOCKING, *map(declared_spec, labels))
    day_results.store(instance, entries.NO_RUN, [(spec, passed) for spec in specs])
