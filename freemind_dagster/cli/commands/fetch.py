"""`freemind fetch`"""

from typing import Annotated

import typer

from freemind_dagster.cli.options import RUNNING, with_settings
from freemind_dagster.cli.output import print_facts, say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import counted
from freemind_dagster.pipeline.lifecycle.feed import fetching, status
from freemind_dagster.settings import Settings


@with_settings(*RUNNING)
def fetch(
    settings: Settings,
    sync: Annotated[
        bool, typer.Option("--sync", help="Also ask for each fetched post again, and erase those that are gone.")
    ] = False,
) -> None:
    """Get the new tweets from X's API, then run. Needs FREEMIND_X_BEARER_TOKEN."""
    polled, summary = fetching.fetch(settings, DagsterEngine(settings), say, sync=sync)
    tally, stop, feed = polled.tally, polled.feed.stop, status.of(settings)
    facts: list[tuple[str, object]] = [("Fetched", counted(tally["tweets"], "new post"))]
    if sync:
        rest = "; the next --sync goes on from there" if stop else ""
        facts.append(("Synced", f"{counted(tally['checked'], 'post')} asked for again{rest}"))
    if sync or polled.erased:
        facts.append(("Erased", f"{counted(len(polled.erased), 'post')} deleted, protected or edited on X"))
    print_facts([*facts, *(feed.facts()[1:] if feed else ())])
    if summary.results:
        show_summary(summary, settings)
    if stop and stop.kind != "cap":
        raise FreeMindError(stop.message)
    if stop:
        say(f"Warning: {stop.message}")
