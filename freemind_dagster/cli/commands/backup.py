"""`freemind backup`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.pipeline.lifecycle import backups
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@with_settings()
def backup(
    settings: Settings,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A ZIP file, outside the home. An earlier backup is replaced.")
    ],
) -> None:
    """Write all that can't be recomputed to one file. Runs and reviewers may go on meanwhile."""
    backups.backup(Home(settings.home), file, say)
    print(f"Backed up {settings.home} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
