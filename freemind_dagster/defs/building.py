"""FreeMind's definitions, with the user's own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import dagster as dg

from freemind_dagster.defs import automation, debates, fetching, jobs, own_assets, updating
from freemind_dagster.defs.assets import DAILY_ASSETS, declared_assets, published_asset
from freemind_dagster.defs.checks import CHECKS, declared_checks
from freemind_dagster.defs.resources import ReadSettings, Starter, duckdb_resource, run_resource
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.settings import load_settings
from freemind_dagster.storage import labels_toml

Definitions = dg.Definitions


def build(
    assets: Sequence[Any],
    asset_checks: Sequence[Any],
    resources: Mapping[str, Any],
    read_settings: ReadSettings,
    labels: Declarations | None = None,
) -> Definitions:
    """Only the jobs name an executor, so that the result merges with a project that has its own."""
    labels = labels or _labels_of(read_settings)
    own = own_assets.adopt(assets, asset_checks)
    starter = Starter(read_settings, own.fingerprint)
    ours = {"run": run_resource(starter), "duckdb": duckdb_resource}
    if taken := sorted(ours.keys() & resources.keys()):
        raise InputError(f"The resource {taken[0]!r} is FreeMind's. Give yours another key.")
    pipeline, publish = jobs.pipeline_job(own.keys, own.fingerprint), jobs.publish_job()
    importing, update = updating.import_job(starter), updating.update_job(starter, lambda: defs)
    fetch = fetching.fetch_job(starter)
    defs = Definitions(
        assets=[
            *DAILY_ASSETS,
            *declared_assets(labels),
            published_asset(own.before_publishing),
            debates.asset(read_settings),
            *own.assets,
        ],
        asset_checks=[*CHECKS, declared_checks(labels), *own.checks],
        jobs=[pipeline, publish, importing, update, fetch, debates.JOB],
        schedules=[automation.daily_schedule(update, read_settings), debates.schedule(read_settings)],
        sensors=[
            automation.inbox_sensor(update, read_settings),
            fetching.x_sensor(fetch, read_settings),
            automation.alerts_sensor(read_settings),
        ],
        resources={**own.resources, **resources, **ours},
    )
    return defs


def _labels_of(read_settings: ReadSettings) -> Declarations:
    """A mistake in the files is for a run to report: the code location must load all the same."""
    with suppress(FreeMindError):
        return labels_toml.load(read_settings().home)
    return labels_toml.shipped()


def built_in(read_settings: ReadSettings = load_settings) -> Definitions:
    """With an asset for each label that this home declares."""
    return _built_in(_labels_of(read_settings))


@cache
def _built_in(labels: Declarations) -> Definitions:
    return in_one_process(build((), (), {}, load_settings, labels))


def in_one_process(defs: Definitions) -> Definitions:
    """For assets materialised from the UI outside any job, which would otherwise take a process a step."""
    return defs if defs.executor else Definitions.merge(defs, Definitions(executor=dg.in_process_executor))
