"""`freemind ui`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import RUNNING, as_variables, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.servers import require_free_port, serve
from freemind_dagster.pipeline import upkeep
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@with_settings(*RUNNING)
def ui(
    settings: Settings,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on. Dagster's UI has no login.")] = "127.0.0.1",
) -> None:
    """Start Dagster's UI and its daemon, which runs the schedule and the inbox sensor."""
    require_free_port(host, port)
    home = Home(settings.home)
    with home.own_dagster():
        say(f"Starting Dagster on {home.root}")
        shared = ["--workspace", str(_prepare(home)), "--log-level", "warning", "--code-server-log-level", "warning"]
        commands = [
            [sys.executable, "-m", "dagster_webserver", "--host", host, "--port", str(port), *shared],
            [sys.executable, "-m", "dagster._daemon", "run", *shared],
        ]
        serve(commands, as_variables(settings) | {"DAGSTER_HOME": str(home.dagster)}, home.dagster, host, port)


def _prepare(home: Home) -> Path:
    """Create the instance and its partitions, and return a workspace file: a wheel has none."""
    from freemind_dagster.defs import days
    from freemind_dagster.defs.instance import open_instance

    with open_instance(home) as instance:
        days.register(instance, upkeep.backlog(home).known_days)
    workspace = home.dagster / "workspace.yaml"
    location = {"module_name": "freemind_dagster.definitions", "location_name": "freemind"}
    workspace.write_text(json.dumps({"load_from": [{"python_module": location}]}))
    return workspace
