"""FreeMind's definitions, with the user's own."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import dagster as dg

from freemind_dagster.defs import automation, debates, fetching, jobs, own_assets, updating
from freemind_dagster.defs.assets import DAILY_ASSETS, published_asset
from freemind_dagster.defs.checks import CHECKS
from freemind_dagster.defs.resources import ReadSettings, Starter, duckdb_resource, run_resource
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import load_settings

Definitions = dg.Definitions


def build(
    assets: Sequence[Any], asset_checks: Sequence[Any], resources: Mapping[str, Any], read_settings: ReadSettings
) -> Definitions:
    """Only the jobs name an executor, so that the result merges with a project that has its own."""
    own = own_assets.adopt(assets, asset_checks)
    starter = Starter(read_settings, own.fingerprint)
    ours = {"run": run_resource(starter), "duckdb": duckdb_resource}
    if taken := sorted(ours.keys() & resources.keys()):
        raise InputError(f"The resource {taken[0]!r} is FreeMind's. Give yours another key.")
    pipeline, publish = jobs.pipeline_job(own.keys, own.fingerprint), jobs.publish_job()
    importing, update = updating.import_job(starter), updating.update_job(starter, lambda: defs)
    fetch = fetching.fetch_job(starter)
    defs = Definitions(
        assets=[*DAILY_ASSETS, published_asset(own.before_publishing), debates.asset(read_settings), *own.assets],
        asset_checks=[*CHECKS, *own.checks],
        jobs=[pipeline, publish, importing, update, fetch, debates.JOB],
        schedules=[automation.daily_schedule(update, read_settings), debates.schedule(read_settings)],
        sensors=[automation.inbox_sensor(update, read_settings), fetching.x_sensor(fetch, read_settings)],
        resources={**own.resources, **resources, **ours},
    )
    return defs


@cache
def built_in() -> Definitions:
    return in_one_process(build((), (), {}, load_settings))


def in_one_process(defs: Definitions) -> Definitions:
    """For assets materialised from the UI outside any job, which would otherwise take a process a step."""
    return defs if defs.executor else Definitions.merge(defs, Definitions(executor=dg.in_process_executor))
