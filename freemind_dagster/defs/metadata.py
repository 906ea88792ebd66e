"""What Dagster's UI shows of a table: schema, each day's count, a preview, and the exploration of `daily_stats`.

None of it holds a tweet's text or a handle, so that forgetting somebody need not erase it.
"""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
from dagster._core.execution.context.metadata_logging import AssetMetadataHandle, OutputMetadataAccumulator

from freemind_dagster.defs import activity_plot
from freemind_dagster.defs import days as partitions
from freemind_dagster.domain.flow import PUBLISHED
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.schema import Table
from freemind_dagster.storage.warehouse.steps import daily_stats

_CELL_CHARS = 160
_UNPUBLISHED = "Not in freemind.duckdb yet. The job `update`, the morning's schedule or `freemind run` will publish it."


def column_schema(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(c.name, c.type, c.description, dg.TableColumnConstraints(nullable=not c.required))
        for c in table.columns
    ]
    return {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name}


def as_table(rows: Sequence[Row]) -> dg.TableMetadataValue:
    """A table, not Markdown, so that a value is shown as text."""
    schema = dg.TableSchema([dg.TableColumn(name) for name in (rows[0] if rows else ())])
    return dg.MetadataValue.table([dg.TableRecord({name: _cell(row[name]) for name in row}) for row in rows], schema)


def _cell(value: object) -> str | None:
    if value is None:
        return None
    text = str(value)
    return text if len(text) <= _CELL_CHARS else text[:_CELL_CHARS] + "…"


def day_count(rows: int) -> dict[str, Any]:
    return {"dagster/partition_row_count": rows}


def materialised(
    context: dg.AssetExecutionContext, run: Run, tables: Sequence[Table], details: Mapping[str, Any] | None = None
) -> list[dg.MaterializeResult[None]]:
    """Each day gets its own count. What is large, or about the whole run, goes on the last day only."""
    days = partitions.parse(context.partition_keys)
    last = max(days)
    with run.home.warehouse.read() as db:
        found = [(table, counts.rows_per_day(db, table, days), counts.preview(db, table, last)) for table in tables]
    by_day: dict[Any, dict[str, Any]] = {
        AssetMetadataHandle(asset_key=dg.AssetKey(table.name), partition_key=day.isoformat()): (
            day_count(per_day.get(day, 0)) | ({"preview": as_table(preview), **(details or {})} if day == last else {})
        )
        for table, per_day, preview in found
        for day in days
    }
    # What `context.add_asset_metadata` does for one day, each time copying all the others: minutes, for years of days.
    context.get_step_execution_context()._metadata_accumulator = OutputMetadataAccumulator(per_output_metadata=by_day)
    shared = {}
    if dg.AssetKey(PUBLISHED) not in context.job_def.asset_layer.executable_asset_keys:
        context.log.warning(f"{', '.join(table.name for table in tables)}: {_UNPUBLISHED}")
        shared = {"unpublished": _UNPUBLISHED}
    return [dg.MaterializeResult[None](asset_key=table.name, metadata=shared) for table in tables]


def publication(home: Home, statuses: Mapping[str, int]) -> dict[str, Any]:
    return {"path": dg.MetadataValue.path(home.published), "dagster/row_count": sum(statuses.values()), **statuses}


def exploration(run: Run) -> dict[str, Any]:
    """Over every day that has statistics, whichever days this run worked on."""
    with run.home.warehouse.read() as db:
        daily = daily_stats.daily(db)
        if not daily:
            return {}
        overall = daily_stats.overall(db)
    plot = base64.b64encode(activity_plot.daily_activity(daily)).decode()
    return {
        "plot": dg.MetadataValue.md(f"![Tweets and engagement per day](data:image/png;base64,{plot})"),
        "days": len(daily),
        "tweets_per_day": round(overall["tweets"] / len(daily), 1),
        "busiest_day": str(max(daily, key=lambda row: row["tweets"])["day"]),
        **{name: round(value, 4) for name, value in overall.items() if value is not None},
    }


def labelling(run: Run) -> dict[str, Any]:
    """The run's record so far: model, prompts, requests, tokens, latency and coverage."""
    unknown_yet = {"dagster_run_id", "started_at", "ended_at", "status"}
    return run.record("").model_dump(exclude=unknown_yet, exclude_none=True)
