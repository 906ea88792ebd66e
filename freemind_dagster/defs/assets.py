"""The assets. Each calls one function of `pipeline`, and returns metadata."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import dagster as dg

from freemind_dagster.defs import metadata
from freemind_dagster.defs.days import DAYS, ONE_RUN
from freemind_dagster.defs.jobs import PIPELINE
from freemind_dagster.defs.resources import days_of, plain_failures
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.flow import PUBLISHED, UPSTREAM, Flow, with_labels
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.domain.progress import counted
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.cases import group_cases
from freemind_dagster.pipeline.steps.checked_labels import check_labels
from freemind_dagster.pipeline.steps.daily_briefs import write_briefs
from freemind_dagster.pipeline.steps.daily_stats import describe
from freemind_dagster.pipeline.steps.declared_labels import label_declared
from freemind_dagster.pipeline.steps.deduped_tweets import dedupe
from freemind_dagster.pipeline.steps.incidents import find_incidents
from freemind_dagster.pipeline.steps.labels import label_tweets, score_gravity
from freemind_dagster.pipeline.steps.order import Step
from freemind_dagster.pipeline.steps.published import publish
from freemind_dagster.pipeline.steps.raw_tweets import load_raw
from freemind_dagster.pipeline.steps.tweet_context import build_context
from freemind_dagster.pipeline.steps.tweets_enriched import enrich
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.warehouse import changes, declared, tables
from freemind_dagster.storage.warehouse.schema import Table


def _spec(table: Table, group: str, flow: Flow = UPSTREAM) -> dg.AssetSpec:
    return dg.AssetSpec(
        table.name,
        deps=flow[table.name],
        description=table.description,
        metadata=metadata.column_schema(table),
        group_name=group,
        kinds={"duckdb"},
        partitions_def=DAYS,
    )


def _ready_days(context: dg.AssetExecutionContext, run: Run, step: str) -> list[date]:
    days = days_of(context, run)
    _require_inputs(run, step, days)
    return days


def _require_inputs(run: Run, step: str, days: Days) -> None:
    with run.home.warehouse.read() as db:
        missing = changes.missing_inputs(db, step, days)
    if missing:
        inputs = "; ".join(
            f"{name} for {counted(len(waiting), 'day')}, from {waiting[0]}" for name, waiting in missing.items()
        )
        raise FreeMindError(
            f"{step} can't be made before its inputs. Missing or out of date: {inputs}. "
            f"Materialise it with its upstream assets, or launch the job {PIPELINE}."
        )


def _daily_asset(
    table: Table,
    group: str,
    step: Step,
    details: Callable[[Run], dict[str, Any]] | None = None,
    flow: Flow = UPSTREAM,
) -> dg.AssetsDefinition:
    @dg.multi_asset(name=table.name, specs=[_spec(table, group, flow)], backfill_policy=ONE_RUN)
    def asset(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult[None]]:
        with plain_failures(run):
            step(run, _ready_days(context, run, table.name))
            results = metadata.materialised(context, run, [table], details(run) if details else None)
        yield from results

    return asset


@dg.multi_asset(
    specs=[_spec(tables.LABEL_TABLES[label], "agents") for label in FIRST_LABELS],
    can_subset=True,
    backfill_policy=ONE_RUN,
)
def first_agents(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult[None]]:
    """A1 to A4 are one step, so that their requests fly together."""
    selected = {key.to_user_string() for key in context.selected_asset_keys}
    labels = [label for label in FIRST_LABELS if tables.LABEL_TABLES[label].name in selected]
    with plain_failures(run):
        label_tweets(run, _ready_days(context, run, min(selected)), labels)
        filled = [tables.LABEL_TABLES[label] for label in labels]
        results = metadata.materialised(context, run, filled, metadata.labelling(run))
    yield from results


def declared_assets(declarations: Declarations) -> list[dg.AssetsDefinition]:
    """Those that follow from `labels.toml`: one for each label, and `tweets_enriched`, which has their columns."""
    flow, steps = with_labels(declarations), {label.step for label in declarations}

    @dg.multi_asset(
        specs=[_spec(declared.table(label), "agents", flow) for label in declarations],
        can_subset=True,
        backfill_policy=ONE_RUN,
    )
    def declared_labels(
        context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]
    ) -> Iterator[dg.MaterializeResult[None]]:
        """One step, so that a tweet is read, or asked about, once. It follows the file, even if edited since."""
        selected = {key.to_user_string() for key in context.selected_asset_keys}
        with plain_failures(run):
            days = days_of(context, run)
            for label in run.declarations[:1]:  # they all have the same inputs
                _require_inputs(run, label.step, days)
            label_declared(run, days, but=steps - selected)
            filled = [declared.table(label) for label in run.declarations if label.step in selected]
            results = metadata.materialised(context, run, filled)
        yield from results
        for gone in selected - {table.name for table in filled}:
            yield dg.MaterializeResult(asset_key=gone, metadata={"removed": "labels.toml no longer declares it."})

    return [declared_labels, _daily_asset(declared.enriched(declarations), "results", enrich, flow=flow)]


def published_asset(own: Sequence[dg.AssetKey]) -> dg.AssetsDefinition:
    """It waits for the user's assets too: their tables are published, and their failures stop it."""

    @dg.asset(
        deps=[*UPSTREAM[PUBLISHED], *own],
        group_name="results",
        kinds={"duckdb"},
        metadata=metadata.column_schema(tables.ENRICHED),
        # Tweets come every day, and each brings a publication.
        freshness_policy=dg.FreshnessPolicy.time_window(warn_window=timedelta(hours=26), fail_window=timedelta(days=3)),
    )
    def published(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
        """`freemind.duckdb`: a copy of every table, checked again as a whole, then renamed into place."""
        with plain_failures(run):
            with run.home.warehouse.read() as db:
                # Days that wait don't hold the others up, but with no row at all there is nothing to publish.
                waiting = [] if counts.status_counts(db) else changes.changed_days(db)
            _require_inputs(run, PUBLISHED, waiting)
            publish(run)
            with run.home.warehouse.read() as db:
                statuses = counts.status_counts(db)
        return dg.MaterializeResult(metadata=metadata.publication(run.home, statuses) | metadata.labelling(run))

    return published


DAILY_ASSETS = [
    _daily_asset(tables.RAW, "tweets", load_raw),
    _daily_asset(tables.DEDUPED, "tweets", dedupe),
    _daily_asset(tables.DAILY_STATS, "tweets", describe, metadata.exploration),
    _daily_asset(tables.CONTEXT, "tweets", build_context),
    first_agents,
    _daily_asset(tables.LABEL_TABLES["score_gravite"], "agents", score_gravity, metadata.labelling),
    _daily_asset(tables.CHECKED, "agents", check_labels),
    _daily_asset(tables.INCIDENTS, "results", find_incidents),
    _daily_asset(tables.CASES, "results", group_cases, lambda run: {"regrouped": run.tally["case_customers"]}),
    _daily_asset(tables.BRIEFS, "results", write_briefs, lambda run: {"rewritten": run.tally["briefs"]}),
]
