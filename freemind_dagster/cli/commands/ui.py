"""`freemind ui`"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import RUNNING, as_variables, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.servers import require_free_port, serve
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home, HomeBusy
from freemind_dagster.storage.journal import forgotten


@with_settings(*RUNNING)
def ui(
    settings: Settings,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on. Dagster's UI has no login.")] = "127.0.0.1",
) -> None:
    """Start Dagster's UI and its daemon, which runs the schedule and the inbox sensor."""
    require_free_port(host, port)
    home, engine = Home(settings.home), DagsterEngine(settings)
    engine.own_assets()  # definitions that can't be loaded are refused here, with their cause
    if home.exists() and forgotten.history_is_pending(home.journal):
        with running.started(settings, engine, say):
            say("An interrupted `freemind forget` is finished.")
    with home.own_dagster():
        say(f"Starting Dagster on {home.root}")
        workspace = _prepare(home, settings)
        shared = ["--workspace", str(workspace), "--log-level", "warning", "--code-server-log-level", "warning"]
        commands = [
            [sys.executable, "-m", "dagster_webserver", "--host", host, "--port", str(port), *shared],
            [sys.executable, "-m", "dagster._daemon", "run", *shared],
        ]
        # The user's module, and the paths in it, are found from here as they are by `freemind run`.
        folder = Path.cwd() if settings.definitions else home.dagster
        serve(commands, as_variables(settings) | {"DAGSTER_HOME": str(home.dagster)}, folder, host, port)


def _prepare(home: Home, settings: Settings) -> Path:
    """Create the instance and its partitions, and return a workspace file: a wheel has none."""
    from freemind_dagster.defs.history import reporting
    from freemind_dagster.defs.instance import open_instance

    with open_instance(home) as instance, suppress(HomeBusy), home.lock(say, wait=False):
        reporting.catch_up(instance, home, say)
    workspace = home.dagster / "workspace.yaml"
    location = {"module_name": "freemind_dagster.definitions", "location_name": "freemind"}
    if settings.definitions:
        location |= {"module_name": "freemind_dagster.defs.loading", "attribute": "for_the_ui"}
    workspace.write_text(json.dumps({"load_from": [{"python_module": location}]}))
    return workspace
