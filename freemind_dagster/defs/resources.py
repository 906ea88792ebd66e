"""The resources: `run`, which FreeMind's assets share, and `duckdb`, for the user's own."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from freemind_dagster.defs import days
from freemind_dagster.defs.history.scrubbing import erase_history
from freemind_dagster.defs.instance import PROCESS_TAG, this_process
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.warehouse.connection import CONFIG, Db
from freemind_dagster.storage.warehouse.publication import seal
from freemind_dagster.storage.warehouse.wide_rows import make_room

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext
ReadSettings = Callable[[], Settings]


class WarehouseResource(DuckDBResource):
    """Its connections are set up as the pipeline's own: days are in Paris, and wide rows have room."""

    @contextmanager
    def get_connection(self) -> Iterator[Any]:
        seal.break_open(Path(self.database))
        # After an exception, the parent would leave the connection open, and the file locked.
        with super().get_connection() as connection, closing(connection):
            make_room(Db(connection))
            yield connection


@dg.resource(required_resource_keys={"run"})
def duckdb_resource(context: dg.InitResourceContext) -> DuckDBResource:
    """The warehouse, as this run has left it so far. Asking for it takes the home's lock."""
    return WarehouseResource(database=str(context.resources.run.home.warehouse.path), connection_config=CONFIG)


class Starter(Engine):
    """Starts the runs that Dagster launches. Dagster then calls the steps itself."""

    def __init__(self, read_settings: ReadSettings, own_assets: str) -> None:
        super().__init__(steps=())
        self.read_settings, self._own_assets = read_settings, own_assets

    def own_assets(self) -> str:
        return self._own_assets

    def erase_history(self, home: Home) -> None:
        erase_history(home)

    @contextmanager
    def started(self, instance: dg.DagsterInstance, run_id: str, say: Callable[[str], None]) -> Iterator[Run]:
        instance.add_run_tags(run_id, {PROCESS_TAG: this_process()})
        with running.started(self.read_settings(), self, say) as run:
            run.dagster_run_id, run.in_dagster = run_id, True
            yield run


def run_resource(starter: Starter) -> dg.ResourceDefinition:
    relabel = "Replace labels from another back end, model or prompt, and retry invalid answers."
    only_changed = "Pass over the selected days that have not changed."

    @dg.resource(
        config_schema={
            "relabel": dg.Field(bool, default_value=False, description=relabel),
            "only_changed": dg.Field(bool, default_value=False, description=only_changed),
        }
    )
    def run(context: dg.InitResourceContext) -> Iterator[Run]:
        """The home, locked for the whole run."""
        assert context.instance
        assert context.log
        assert context.run
        with starter.started(context.instance, context.run.run_id, context.log.info) as run:
            run.relabel, run.only_changed = (context.resource_config[name] for name in ("relabel", "only_changed"))
            with running.materialising(run):
                yield run

    return run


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
