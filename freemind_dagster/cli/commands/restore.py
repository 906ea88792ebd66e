"""`freemind restore`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.pipeline.lifecycle import backups
from freemind_dagster.settings import Settings


@with_settings()
def restore(
    settings: Settings,
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `freemind backup` wrote.")],
) -> None:
    """Make a home again from a backup, in an empty folder. No model is asked."""
    summary = backups.restore(file, context.obj, DagsterEngine, say)
    print(f"Restored {file} into {settings.home}.")
    show_summary(summary, settings)
