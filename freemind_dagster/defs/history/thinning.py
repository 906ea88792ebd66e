"""Taking out of the pipeline's earlier good runs what they announced, what they hold twice, and passes since repeated.

A home that is polled makes a hundred runs a day, and most of each is that. Every materialisation and failure stays.
"""

import dagster as dg
import sqlalchemy as sql
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Executions
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as Events

from freemind_dagster.defs.history import entries, shards
from freemind_dagster.defs.jobs import PIPELINE

WHOLE_RUNS = 10
_AT_ONCE = 50  # some seconds
_THINNED_TAG = "freemind/thinned"
_NOTICE = "This log was shortened. The run's materialisations and check results are on its assets' pages."
_Type = dg.DagsterEventType
_ANNOUNCED = [_Type.ASSET_MATERIALIZATION_PLANNED.value, _Type.ASSET_CHECK_EVALUATION_PLANNED.value]
_IN_THE_INDEX = [*_ANNOUNCED, _Type.ASSET_MATERIALIZATION.value, _Type.ASSET_CHECK_EVALUATION.value]


def thin(instance: dg.DagsterInstance, whole: int = WHOLE_RUNS) -> int:
    """Once twice `whole` good runs are whole, all but the latest `whole`. If cut short, the next call finishes."""
    done = set(instance.get_run_ids(dg.RunsFilter(tags={_THINNED_TAG: "true"})))
    good = instance.get_run_ids(dg.RunsFilter(job_name=PIPELINE, statuses=[dg.DagsterRunStatus.SUCCESS]))
    runs = [run_id for run_id in good[whole:] if run_id not in done][-_AT_ONCE:]
    if len(runs) < whole:
        return 0
    _thin_index(instance, runs)
    for run in instance.get_runs(dg.RunsFilter(runs)):
        if shards.is_apart(instance):
            with entries.storage(instance).run_connection(run.run_id) as db:
                db.execute(Events.delete().where(Events.c.dagster_event_type.in_(_IN_THE_INDEX)))
            instance.report_engine_event(_NOTICE, run)
            shards.rewrite(instance, run.run_id)
        instance.add_run_tags(run.run_id, {_THINNED_TAG: "true"})
    return len(runs)


def _thin_index(instance: dg.DagsterInstance, runs: list[str]) -> None:
    """Later events take the freed pages."""
    last = sql.select(sql.func.max(Executions.c.id)).where(Executions.c.run_id.in_(runs)).scalar_subquery()
    with entries.index(instance) as db:
        db.execute(Events.delete().where(Events.c.run_id.in_(runs), Events.c.dagster_event_type.in_(_ANNOUNCED)))
        repeated = Executions.c.id.not_in(entries.LATEST_RESULTS) & Executions.c.partition.is_not(None)
        db.execute(Executions.delete().filter_by(execution_status="SUCCEEDED").where(Executions.c.id <= last, repeated))
