"""Runs as Dagster's UI launches them: through the definitions, with their own resource."""

import os
from unittest import mock

import dagster as dg
from dagster._core.storage.partition_status_cache import get_and_update_asset_status_cache_value

from freemind_dagster.definitions import defs
from freemind_dagster.defs import days
from freemind_dagster.defs.instance import open_instance
from freemind_dagster.pipeline.lifecycle import changed_days


def in_home(home):
    return mock.patch.dict(os.environ, FREEMIND_HOME=str(home.root))


def execute(home, job="freemind_pipeline", *, day=None, assets=None, checks=None, defs=defs, **options):
    """Every known day, or just one. `assets` and `checks` narrow the job."""
    definition = defs.resolve_job_def(job)
    if assets is not None:
        definition = definition.get_subset(asset_selection=assets, asset_check_selection=checks)
    with in_home(home), open_instance(home.home) as instance:
        known = changed_days.backlog(home.home).known_days
        days.register(instance, known, print)
        if job == "freemind_pipeline" and not day:
            options.setdefault("tags", days.tags_for(known))
        return definition.execute_in_process(instance=instance, partition_key=day, raise_on_error=False, **options)


def tick(instance, defs=defs):
    """Left open, the context would put back a closed instance as Dagster's current one when it is collected."""
    with dg.build_schedule_context(instance, repository_def=defs.get_repository_def()) as context:
        return defs.resolve_schedule_def("daily_schedule").evaluate_tick(context)


def sense(instance, cursor=None, defs=defs):
    with dg.build_sensor_context(instance, cursor=cursor, definitions=defs) as context:
        return defs.resolve_sensor_def("inbox_sensor").evaluate_tick(context)


def colours(instance, asset):
    """Each partition that has a status, as the UI works it out."""
    cache = get_and_update_asset_status_cache_value(instance, dg.AssetKey(asset), days.DAYS)
    green, red = (
        subset(days.DAYS).get_partition_keys()
        for subset in (cache.deserialize_materialized_partition_subsets, cache.deserialize_failed_partition_subsets)
    )
    return dict.fromkeys(green, "green") | dict.fromkeys(red, "red")


def check_results(instance, asset, name):
    """The latest result of a check on each day."""
    found = instance.event_log_storage.get_asset_check_partition_info([dg.AssetCheckKey(dg.AssetKey(asset), name)])
    return {one.partition_key: one.latest_execution_status.value for one in found if one.partition_key}


def materialised(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def checks_of(result):
    return {
        (check.asset_key.to_user_string(), check.check_name): check for check in result.get_asset_check_evaluations()
    }
