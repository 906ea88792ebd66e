"""`freemind rebuild`"""

from freemind_dagster.cli.materialise import locked_run, materialise
from freemind_dagster.cli.options import RUNNING, with_settings
from freemind_dagster.pipeline import upkeep
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@with_settings(*RUNNING)
def rebuild(settings: Settings) -> None:
    """Make the warehouse again from the sources and the journal. No paid answer is asked twice."""
    Home(settings.home).require()
    with locked_run(settings, before=upkeep.discard_warehouse) as run:
        materialise(run)
