"""Dagster as the lifecycle's engine. Importing Dagster takes seconds, so a run with nothing to do doesn't."""

from functools import cached_property
from typing import TYPE_CHECKING

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.progress import counted
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.order import AFTER_CHECKER, STEPS
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.warehouse import changes

if TYPE_CHECKING:
    import dagster as dg


class DagsterEngine(Engine):
    """Launches the job in this process, on the home's instance, so that it shows in the UI."""

    def __init__(self, settings: Settings, *, quick: bool = False) -> None:
        """If `quick`, and the user has no assets of their own, the steps are called directly. Dagster is told later."""
        super().__init__(steps=())
        self._settings, self._directly = settings, quick and not settings.definitions
        self.in_parts = not quick

    @cached_property
    def _defs(self) -> "dg.Definitions":
        from freemind_dagster.defs.loading import load

        return load(self._settings)

    def own_assets(self) -> str:
        if not self._settings.definitions:
            return ""
        from freemind_dagster.defs.jobs import OWN_ASSETS_TAG, PIPELINE

        return self._defs.resolve_job_def(PIPELINE).tags.get(OWN_ASSETS_TAG, "")

    def materialise(self, run: Run, known: Days, days: Days) -> None:
        if self._directly:
            with run.home.warehouse.read() as db:
                steps = AFTER_CHECKER if changes.are_checked(db, days) else STEPS
            return Engine(steps).materialise(run, known, days)
        run.say(f"Starting Dagster for {counted(len(days), 'changed day')}")
        from freemind_dagster.defs.instance import open_instance
        from freemind_dagster.defs.launch import launch

        with open_instance(run.home) as instance:
            return launch(instance, self._defs.resolve_job_def, run, days)

    def erase_history(self, home: Home) -> None:
        from freemind_dagster.defs.history.scrubbing import erase_history

        erase_history(home)
