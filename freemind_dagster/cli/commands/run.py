"""`freemind run`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster import api
from freemind_dagster.cli.file_options import Author, Columns
from freemind_dagster.cli.options import RUNNING, FirstDay, LastDay, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.starting import spare_pandas, spare_rich
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.domain.days import Window
from freemind_dagster.settings import Settings


@with_settings(*RUNNING)
def run(
    settings: Settings,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Exports to import.")] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="Replace labels from another model or prompt; retry invalid answers.")
    ] = False,
    first: FirstDay = None,
    last: LastDay = None,
    columns: Columns = None,
    author: Author = None,
) -> None:
    """Import the files and the inbox, materialise what changed, and publish."""
    window = Window.between(first, last)
    if files:
        spare_pandas(settings)
        spare_rich(settings)
    summary = api.run(
        files or (),
        relabel=relabel,
        first=window.first,
        last=window.last,
        columns=columns,
        author=author,
        say=say,
        **dict(settings),
    )
    show_summary(summary, settings)
