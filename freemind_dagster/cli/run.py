"""`freemind run`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.materialise import locked_run, materialise
from freemind_dagster.cli.options import RUNNING, FirstDay, LastDay, parse_window, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.ingest import Export
from freemind_dagster.pipeline import importing, inbox
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@with_settings(*RUNNING)
def run(
    settings: Settings,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Exports to import.")] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="Replace labels from another model or prompt; retry invalid answers.")
    ] = False,
    first: FirstDay = None,
    last: LastDay = None,
) -> None:
    """Import the files and the inbox, materialise what changed, and publish."""
    window, options = parse_window(first, last), importing.read_options(settings)
    if not Home(settings.home).exists():
        for file in files or ():  # a wrong file must not leave a new home behind
            next(Export(file, options).rows(), None)
    with locked_run(settings, relabel=relabel, window=window) as current:
        imported = importing.import_files(current.home, files or (), options, say)
        imported += inbox.import_inbox(current.home, options, say)
        materialise(current, imported)
