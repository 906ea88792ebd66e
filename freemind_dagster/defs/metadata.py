"""What Dagster's UI shows of a table: schema, row counts, a preview, and the exploration of `daily_stats`."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from freemind_dagster.defs import activity_plot
from freemind_dagster.defs import days as partitions
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.queries import counts as stats
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.schema import Table
from freemind_dagster.storage.warehouse.steps import daily_stats

_CELL_CHARS = 160
# Giving one partition its own metadata makes Dagster list them all again, so a long range counts a few days only.
_DAYS_COUNTED = 14


def column_schema(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(c.name, c.type, c.description, dg.TableColumnConstraints(nullable=not c.required))
        for c in table.columns
    ]
    return {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name}


def as_table(rows: Sequence[Row]) -> dg.TableMetadataValue:
    """A table, not Markdown, so that a tweet's text is shown as text."""
    schema = dg.TableSchema([dg.TableColumn(name) for name in (rows[0] if rows else ())])
    return dg.MetadataValue.table([dg.TableRecord({name: _cell(row[name]) for name in row}) for row in rows], schema)


def _cell(value: object) -> str | None:
    if value is None:
        return None
    text = str(value)
    return text if len(text) <= _CELL_CHARS else text[:_CELL_CHARS] + "…"


def materialised(
    context: dg.AssetExecutionContext, run: Run, tables: Sequence[Table], details: Mapping[str, Any] | None = None
) -> list[dg.MaterializeResult[None]]:
    """Dagster stores a result's metadata once per partition, so what is large goes on the last one only."""
    # In the order in which Dagster stores their events, which is a set's: the UI shows the last as the latest.
    keys = list(partitions.DAYS.empty_subset().with_partition_keys(context.partition_keys).get_partition_keys())
    days, results = partitions.parse(keys), []
    with run.home.warehouse.read() as db:
        found = [(table, stats.rows_per_day(db, table), stats.preview(db, table, days)) for table in tables]
    for table, per_day, preview in found:
        last = {"preview": as_table(preview), **column_schema(table), **(details or {})}
        for key, day in list(zip(keys, days, strict=True))[-_DAYS_COUNTED:]:
            metadata = {"dagster/partition_row_count": per_day.get(day, 0), **(last if key == keys[-1] else {})}
            context.add_asset_metadata(metadata, asset_key=table.name, partition_key=key)
        counts = {"dagster/row_count": sum(per_day.values()), "rows_in_range": sum(per_day.get(day, 0) for day in days)}
        results.append(dg.MaterializeResult[None](asset_key=table.name, metadata=counts))
    return results


def exploration(run: Run) -> dict[str, Any]:
    """Over every day that has statistics, whichever days this run worked on."""
    with run.home.warehouse.read() as db:
        daily = daily_stats.daily(db)
        if not daily:
            return {}
        days = [row["day"] for row in daily]
        overall, authors = daily_stats.overall(db, days), daily_stats.top_authors(db, days)
    plot = base64.b64encode(activity_plot.daily_activity(daily)).decode()
    return {
        "plot": dg.MetadataValue.md(f"![Tweets and engagement per day](data:image/png;base64,{plot})"),
        "days": len(daily),
        "tweets_per_day": round(overall["tweets"] / len(daily), 1),
        "busiest_day": str(max(daily, key=lambda row: row["tweets"])["day"]),
        **{name: round(value, 4) for name, value in overall.items() if value is not None},
        "top_authors": as_table(authors),
    }


def labelling(run: Run) -> dict[str, Any]:
    """The run's record so far: model, prompts, requests, tokens, latency and coverage."""
    unknown_yet = {"dagster_run_id", "started_at", "ended_at", "status"}
    return run.record("").model_dump(exclude=unknown_yet, exclude_none=True)
