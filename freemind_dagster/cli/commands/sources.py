"""`freemind sources`"""

from typing import Annotated

import typer

from freemind_dagster.cli.options import AsJson, Yes, confirm, with_settings
from freemind_dagster.cli.output import harmless, print_json_list, print_table, say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import imports

sources = typer.Typer()

_COLUMNS = ("import_id", "file", "imported_at", "tweets", "rejected", "status", "sha256")


@sources.callback(invoke_without_command=True)
@with_settings()
def list_imports(
    settings: Settings,
    context: typer.Context,
    as_json: AsJson = False,
) -> None:
    """List the imports, withdraw one, or make its copies win."""
    if context.invoked_subcommand:
        return
    home = Home(settings.home)
    rows = [
        (
            entry.id,
            entry.name,
            entry.imported_at.astimezone(DAY_ZONE).isoformat(" ", "seconds"),
            entry.report["rows"],
            entry.report["rejected"],
            "withdrawn" if entry.withdrawn else "imported",
            entry.sha256 if as_json else entry.sha256[:12],
        )
        for entry in (imports.every(home.journal) if home.exists() else ())
    ]
    if as_json:
        print_json_list(dict(zip(_COLUMNS, row, strict=True)) for row in rows)
    else:
        print_table(_COLUMNS, rows)


@sources.command()
@with_settings()
def prefer(
    settings: Settings,
    import_id: Annotated[int, typer.Argument(metavar="IMPORT_ID", help="As `freemind sources` lists it.")],
) -> None:
    """Make an import's copy of a tweet win over an earlier import's. No tweet is taken out."""
    show_summary(operations.prefer(settings, DagsterEngine(settings), say, import_id), settings)


@sources.command()
@with_settings()
def withdraw(
    settings: Settings,
    import_id: Annotated[int, typer.Argument(metavar="IMPORT_ID", help="As `freemind sources` lists it.")],
    yes: Yes = False,
) -> None:
    """Take an import out of the tables. Its copy and its paid answers are kept, and it can be imported again."""
    home = Home(settings.home)
    home.require()
    entry = next((entry for entry in imports.active(home.journal) if entry.id == import_id), None)
    if entry is None:
        raise InputError(f"There is no import {import_id} to withdraw. `freemind sources` lists them.")
    confirm(harmless(f"Withdraw import {entry.id}, {entry.name} ({entry.report['rows']:,} rows)?"), yes)
    show_summary(operations.withdraw(settings, DagsterEngine(settings), say, entry.id), settings)
