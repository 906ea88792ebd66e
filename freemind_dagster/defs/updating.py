"""The jobs that read the inbox. Their days are known only then, so `update` launches the pipeline's run itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg

from freemind_dagster.defs.history import reporting
from freemind_dagster.defs.launch import launch
from freemind_dagster.defs.resources import Starter
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.run import Run

IMPORT, UPDATE = "import_inbox", "update"


class _Launcher(Engine):
    """Launches a run of its own, in this process, on the changed days alone."""

    in_parts = True

    def __init__(self, context: dg.OpExecutionContext, ours: dg.Definitions) -> None:
        super().__init__(steps=())
        self._context, self._ours = context, ours

    def materialise(self, run: Run, known: Days, days: Days) -> None:
        self._context.log.info(f"Launching run {run.early_id or run.dagster_run_id}")
        launch(self._context.instance, self._job_named, run, days)

    def _job_named(self, name: str) -> dg.JobDefinition:
        """The code location's, which may have merged more resources in."""
        location = self._context.get_step_execution_context().job.get_repository_definition()
        return location.get_job(name) if location else self._ours.resolve_job_def(name)


@contextmanager
def _importing(context: dg.OpExecutionContext, starter: Starter) -> Iterator[Run]:
    """A refused file holds up no other, and then fails the run."""
    try:
        with starter.started(context.instance, context.run.run_id, context.log.info) as run:
            options = importing.read_options(run.settings)
            offered = {file.name for file in inbox.new_files(run.home, options).values()}
            running.import_new(run)
            reporting.catch_up(context.instance, run.home, context.log.warning)
            yield run
            refused = [cause for name, cause in inbox.refused(run.home, options).items() if name in offered]
    except (FreeMindError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    if refused:
        raise dg.Failure("\n".join(["Not imported from the inbox:", *refused]), allow_retries=False)


def import_job(starter: Starter) -> dg.JobDefinition:
    @dg.op
    def read_inbox(context: dg.OpExecutionContext) -> None:
        with _importing(context, starter):
            pass

    return one_step_job(IMPORT, "Import the inbox's new files, and register their days.", read_inbox)


def update_job(starter: Starter, ours: Callable[[], dg.Definitions]) -> dg.JobDefinition:
    @dg.op
    def import_and_materialise(context: dg.OpExecutionContext) -> None:
        with _importing(context, starter) as run:
            running.materialise(Run(run.settings, run.home, run.say), _Launcher(context, ours()))

    description = "What `freemind run` does: import the inbox, then launch the pipeline on the changed days."
    return one_step_job(UPDATE, description, import_and_materialise)


def one_step_job(name: str, description: str, step: dg.OpDefinition) -> dg.JobDefinition:
    @dg.job(
        name=name,
        description=description,
        executor_def=dg.in_process_executor,
        # It stores nothing. Given the user's instead, Dagster would make the sensor again, with a warning.
        resource_defs={"io_manager": dg.mem_io_manager},
    )
    def job() -> None:
        step()

    return job
