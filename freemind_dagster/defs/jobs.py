"""The asset jobs. Each runs in one process, which holds the home's lock and imports the libraries once."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from freemind_dagster.domain.flow import PUBLISHED

PIPELINE, PUBLISH = "freemind_pipeline", "publish"
OWN_ASSETS_TAG = "freemind/own_assets"


def pipeline_job(own_keys: Collection[dg.AssetKey], own_assets: str) -> Any:
    return dg.define_asset_job(
        PIPELINE,
        dg.AssetSelection.assets(PUBLISHED).upstream() | dg.AssetSelection.assets(*own_keys),
        description="Materialise every table for the selected days, then publish.",
        executor_def=dg.in_process_executor,
        tags={OWN_ASSETS_TAG: own_assets} if own_assets else None,
    )


def publish_job() -> Any:
    return dg.define_asset_job(
        PUBLISH, [PUBLISHED], description="Publish the warehouse as it stands.", executor_def=dg.in_process_executor
    )
