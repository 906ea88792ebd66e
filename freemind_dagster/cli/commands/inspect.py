"""`freemind inspect`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.file_options import Author, Columns
from freemind_dagster.cli.options import READING, with_settings
from freemind_dagster.cli.output import print_facts, say, to_json
from freemind_dagster.domain.tweet import DAY_ZONE, MAIN_COLUMNS, RejectedRow
from freemind_dagster.ingest import Export
from freemind_dagster.pipeline.lifecycle.intake.importing import read_options
from freemind_dagster.settings import Settings

_REJECTIONS_SHOWN = 20


@with_settings(*READING)
def inspect(
    settings: Settings,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export.")],
    rows: Annotated[bool, typer.Option("--rows", help="Print one JSON object per row.")] = False,
    columns: Columns = None,
    author: Author = None,
) -> None:
    """Say how a file would be read, storing nothing."""
    export = Export(file, read_options(settings).choosing(columns, author))
    days, rejected = set(), 0
    for row in export.rows():
        if isinstance(row, RejectedRow):
            rejected += 1
            if rejected <= _REJECTIONS_SHOWN:
                say(f"Rejected: {file}, line {row.line}: {row.reason}")
            continue
        days.add(row.created_at.astimezone(DAY_ZONE).date())
        if rows:
            main = {column: getattr(row, column) for column in MAIN_COLUMNS} | {"screen_name": row.screen_name or None}
            print(to_json(main | {"created_at": f"{row.created_at:%Y-%m-%dT%H:%M:%SZ}"}))
    report = export.report
    if rejected > _REJECTIONS_SHOWN:
        say(f"Rejected: {rejected - _REJECTIONS_SHOWN:,} more rows.")
    export.require_rows()
    for warning in report.warnings:
        say(f"Warning: {warning}")
    if rows:
        if not report.rows:
            say(f"{file}: no tweets.")
        return
    facts = {
        "File": file,
        "Collector": report.collector,
        "Container": ", in ".join(filter(None, (report.container, report.compression))),
        "Encoding": report.encoding,
        "Delimiter": report.delimiter and repr(report.delimiter),
        "Columns": ", ".join(report.columns),
        "Taken": ", ".join(f"{column}={name}" for column, name in report.mapping.items()),
        "Author": export.options.author,
        "Dates": report.date_format,
        "Tweets": f"{report.rows:,}" if report.rows else "no tweets",
        "Rejected": f"{report.rejected:,}",
        "Days": f"{len(days):,}, from {min(days)} to {max(days)}" if days else None,
    }
    print_facts([(name, value) for name, value in facts.items() if value])
