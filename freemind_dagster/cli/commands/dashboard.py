"""`freemind dashboard`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import FLAGS, as_variables, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.servers import require_free_port, serve
from freemind_dagster.dashboard.serving import background, server
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings, variable
from freemind_dagster.storage.home import Home


@with_settings(*FLAGS)
def dashboard(
    settings: Settings,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[str, typer.Option(help="The address to listen on. Beyond loopback, set a password.")] = "127.0.0.1",
) -> None:
    """Start the support team's dashboard."""
    if not server.is_loopback(host) and not settings.dashboard_password:
        raise InputError(
            f"--host {host!r} lets other machines in. Set a password in {variable('dashboard_password')} first."
        )
    require_free_port(host, port)
    home = Home(settings.home)
    home.create()
    say(f"Starting the dashboard on {home.root}")
    variables = as_variables(settings)
    with background.working(settings, variables, say):
        serve([server.command(host, port)], variables, Path.cwd(), host, port)
