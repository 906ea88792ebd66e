"""The assets. Each calls one function of `pipeline`, and returns metadata."""

from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from freemind_dagster.defs import metadata
from freemind_dagster.defs.days import DAYS, ONE_RUN
from freemind_dagster.defs.resources import days_of, plain_failures
from freemind_dagster.domain.flow import PUBLISHED, UPSTREAM
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.pipeline import briefing, checking, labelling, publishing, steps
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage import query, stats, tables
from freemind_dagster.storage.db import Days
from freemind_dagster.storage.schema import Table


def _spec(table: Table, group: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        table.name,
        deps=UPSTREAM[table.name],
        description=table.description,
        metadata=metadata.column_schema(table),
        group_name=group,
        kinds={"duckdb"},
        partitions_def=DAYS,
    )


def _daily_asset(
    table: Table,
    group: str,
    step: Callable[[Run, Days], None],
    details: Callable[[Run], dict[str, Any]] | None = None,
) -> dg.AssetsDefinition:
    @dg.multi_asset(name=table.name, specs=[_spec(table, group)], backfill_policy=ONE_RUN)
    def asset(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult[None]]:
        with plain_failures(run):
            step(run, days_of(context, run))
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
        labelling.label_tweets(run, days_of(context, run), labels)
        filled = [tables.LABEL_TABLES[label] for label in labels]
        results = metadata.materialised(context, run, filled, metadata.labelling(run))
    yield from results


@dg.asset(
    deps=UPSTREAM[PUBLISHED],
    group_name="results",
    kinds={"duckdb"},
    metadata=metadata.column_schema(tables.ENRICHED),
)
def published(run: dg.ResourceParam[Run]) -> dg.MaterializeResult[None]:
    """`freemind.duckdb`: a copy of every table, checked again as a whole, then renamed into place."""
    with plain_failures(run):
        publishing.publish(run)
        with query.published(run.home) as db:
            statuses = stats.status_counts(db)
            preview = stats.preview(db, tables.ENRICHED, sorted(stats.rows_per_day(db, tables.ENRICHED))[-1:])
    return dg.MaterializeResult(
        metadata={
            "path": dg.MetadataValue.path(run.home.published),
            "dagster/row_count": sum(statuses.values()),
            "preview": metadata.as_table(preview),
            **statuses,
            **metadata.labelling(run),
        }
    )


ASSETS = [
    _daily_asset(tables.RAW, "tweets", steps.load_raw),
    _daily_asset(tables.DEDUPED, "tweets", steps.dedupe),
    _daily_asset(tables.DAILY_STATS, "tweets", steps.describe, metadata.exploration),
    _daily_asset(tables.CONTEXT, "tweets", steps.build_context),
    first_agents,
    _daily_asset(tables.LABEL_TABLES["score_gravite"], "agents", labelling.score_gravity, metadata.labelling),
    _daily_asset(tables.CHECKED, "agents", checking.check_labels),
    _daily_asset(tables.ENRICHED, "results", steps.enrich),
    _daily_asset(tables.INCIDENTS, "results", briefing.find_incidents),
    _daily_asset(tables.BRIEFS, "results", briefing.write_briefs, lambda run: {"rewritten": run.tally["briefs"]}),
    published,
]
