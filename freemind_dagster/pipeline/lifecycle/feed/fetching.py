"""A poll, and what follows it: as part of a run, or alone."""

from dataclasses import replace

from freemind_dagster.backends import x_api
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.pipeline.lifecycle import changed_days, forgetting, recovery, running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.feed.polling import Polled, poll
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


def fetch(settings: Settings, engine: Engine, say: Say, *, sync: bool = False) -> tuple[Polled, Summary]:
    """Poll, then do what `run` does, even if the poll was cut short."""
    x_api.token_of(settings)  # what is wrong must not leave a new home behind
    x_api.query_of(settings)
    with running.started(settings, engine, say) as run:
        polled = poll_and_erase(run, engine, sync=sync)
        summary, tally = running.materialise(run, engine, running.import_new(run)), polled.tally
    return polled, replace(
        summary,
        rows_read=summary.rows_read + tally["tweets"] + tally["rejected"],
        duplicates=summary.duplicates + tally["duplicates"],
        rejected=summary.rejected + tally["rejected"],
    )


def poll_and_erase(run: Run, engine: Engine, *, sync: bool = False) -> Polled:
    polled = poll(run.settings, run.home, run.say, sync=sync)
    if polled.erased:
        changed_days.note_changes(run.home, run.settings)  # an edited post may have taken a decision over
        forgetting.finish(run.settings, run.home, engine, run.say)
    return polled


def poll_briefly(settings: Settings, say: Say, seconds: float) -> Polled | None:
    """Only import. None if the home first needs a run; raises HomeBusy rather than wait for one."""
    home = Home(settings.home)
    with home.lock(say, wait=False):
        if not home.exists() or recovery.unfinished(home) or recovery.is_behind(home):
            return None
        return poll(settings, home, say, seconds=seconds)
