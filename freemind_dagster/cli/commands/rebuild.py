"""`freemind rebuild`"""

from freemind_dagster.cli.options import RUNNING, with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.settings import Settings


@with_settings(*RUNNING)
def rebuild(settings: Settings) -> None:
    """Make the warehouse again from the sources and the journal. No paid answer is asked twice."""
    show_summary(operations.rebuild(settings, DagsterEngine(settings), say), settings)
