"""The user's own assets and checks, made ready to join the pipeline's job."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from freemind_dagster.defs.days import DAYS, ONE_RUN
from freemind_dagster.defs.debates import DEBATES
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.flow import PUBLISHED, UPSTREAM
from freemind_dagster.storage.warehouse.tables import TABLES

_OURS = {dg.AssetKey(name) for name in (*UPSTREAM, *TABLES, DEBATES)}


@dataclass(frozen=True)
class OwnAssets:
    assets: list[Any]
    checks: list[Any]
    resources: dict[str, Any]
    """Defaults, which the user's own replace."""
    keys: list[dg.AssetKey]
    """Of those that can be materialised."""
    before_publishing: list[dg.AssetKey]
    fingerprint: str
    """Changes when an asset or a check is added or removed, or gets another `code_version`. Empty for none."""


def adopt(assets: Sequence[Any], checks: Sequence[Any]) -> OwnAssets:
    for given in (*assets, *checks):
        if not isinstance(given, dg.AssetsDefinition | dg.AssetSpec):
            raise InputError(f"{given!r:.80} is not an asset or a check. Decorate it with @asset or @asset_check.")
    defined = [one for one in (*assets, *checks) if isinstance(one, dg.AssetsDefinition) and one.is_executable]
    for one in defined:
        _require_fit(one)
    specs = [spec for one in defined for spec in one.specs]
    later = _downstream(specs, {dg.AssetKey(PUBLISHED), dg.AssetKey(DEBATES)})
    named = [[spec.key.to_user_string(), spec.code_version or ""] for spec in specs]
    named += [[key.to_user_string()] for one in defined for key in one.check_keys]
    return OwnAssets(
        assets=[_in_one_run(one) for one in assets],
        checks=list(checks),
        resources={"io_manager": _within_the_run} if specs else {},
        keys=[spec.key for spec in specs],
        before_publishing=[spec.key for spec in specs if spec.key not in later],
        fingerprint=digest(sorted(named)) if named else "",
    )


def _require_fit(asset: dg.AssetsDefinition) -> None:
    for spec in asset.specs:
        name = spec.key.to_user_string()
        if spec.key in _OURS:
            raise InputError(f"The name {name} is FreeMind's. Give your asset another.")
        if spec.partitions_def not in (None, DAYS):
            raise InputError(
                f"The asset {name} has other partitions than the pipeline's, so it can't join its job. Give it "
                "partitions_def=DAYS, from freemind_dagster.defs.days, or none."
            )
    for argument, key in asset.keys_by_input_name.items():
        if key in _OURS and not asset.node_def.input_def_named(argument).dagster_type.is_nothing:
            raise InputError(
                f"{asset.node_def.name} takes {argument} as an argument, but FreeMind's assets are tables. Name it in "
                "`deps`, and read it through the resource `duckdb`."
            )


def _downstream(specs: Sequence[dg.AssetSpec], keys: Collection[dg.AssetKey]) -> set[dg.AssetKey]:
    found = {*keys, *(spec.key for spec in specs if any(dep.asset_key in keys for dep in spec.deps))}
    return found if len(found) == len(keys) else _downstream(specs, found)


def _in_one_run(asset: Any) -> Any:
    """One daily asset without this policy would make Dagster backfill the whole job one day a run."""
    daily = isinstance(asset, dg.AssetsDefinition) and asset.is_executable and asset.partitions_def
    return asset.with_attributes(backfill_policy=ONE_RUN) if daily and not asset.backfill_policy else asset


@dg.io_manager
def _within_the_run() -> dg.IOManager:
    """Hands what an asset returns to the next. Dagster's default refuses a range of days, and leaves tweets on disk."""
    return dg.InMemoryIOManager()  # type: ignore[no-untyped-call]
