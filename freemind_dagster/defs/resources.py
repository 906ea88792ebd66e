"""The one resource: a run on a home folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import Field

from freemind_dagster.defs import days
from freemind_dagster.defs.instance import PROCESS_TAG, this_process
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline import upkeep
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.db import CONFIG
from freemind_dagster.storage.home import Home

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext


def through_dagster(root: Path) -> Home:
    """A home whose warehouse is opened by dagster-duckdb's resource."""
    duckdb = DuckDBResource(database=str(Home(root).warehouse.path), connection_config=CONFIG)
    return Home(root, opener=duckdb.get_connection)


class RunResource(dg.ConfigurableResource[Run]):
    """The home named by FREEMIND_HOME, locked for the whole run. Settings come from its freemind.toml."""

    relabel: bool = Field(
        default=False, description="Replace labels from another back end, model or prompt, and retry invalid answers."
    )
    only_changed: bool = Field(default=False, description="Pass over the selected days that have not changed.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Run]:
        assert context.instance
        assert context.log
        assert context.run
        context.instance.add_run_tags(context.run.run_id, {PROCESS_TAG: this_process()})
        settings, say = load_settings(), context.log.info
        home = through_dagster(settings.home)
        with home.lock(say):
            upkeep.catch_up(home, settings, say)
            run = Run(settings, home, say, self.relabel, self.only_changed, dagster_run_id=context.run.run_id)
            with run.recorded():
                yield run


def days_of(context: Context, run: Run) -> list[date]:
    return run.select(days.parse(context.partition_keys))


@contextmanager
def plain_failures(run: Run) -> Iterator[None]:
    """Show a user's error as its message, in the UI and on the command line."""
    try:
        yield
    except (FreeMindError, OSError) as error:
        run.failure = error
        raise dg.Failure(str(error), allow_retries=False) from None
