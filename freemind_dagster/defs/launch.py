"""Launching the pipeline's job in this process, on the home's instance, so that it shows in the UI."""

import dagster as dg

from freemind_dagster.defs import days as partitions
from freemind_dagster.defs.instance import PROCESS_TAG, fail_dead_runs, open_instance, this_process
from freemind_dagster.defs.jobs import pipeline_job, publish_job
from freemind_dagster.defs.resources import through_dagster
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.db import Days
from freemind_dagster.storage.files import disk_error

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def launch(defs: dg.Definitions, run: Run, known: Days, days: Days) -> None:
    """Materialise `days` and publish; with no day, only publish. The caller holds the home's lock."""
    run.home = through_dagster(run.home.root)
    with open_instance(run.home) as instance, run.recorded():
        fail_dead_runs(instance)
        partitions.register(instance, known)
        partitions.unregister_others(instance, known)
        tags = {PROCESS_TAG: this_process(), "freemind/run_id": run.run_id, "freemind/relabel": str(run.relabel)}
        job = defs.resolve_job_def((pipeline_job if days else publish_job).name)
        result = job.execute_in_process(
            run_config=_QUIET,
            instance=instance,
            resources={"run": run},
            tags=tags | (partitions.range_tags(instance, days) if days else {}),
            run_id=run.dagster_run_id,
            raise_on_error=False,
        )
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    for check in failed:
        if check.severity == dg.AssetCheckSeverity.WARN:
            run.say(f"Warning: {check.check_name} fired on {check.metadata['rate'].value:.0%} of this run's tweets.")
    if not result.success:
        raise _cause(run, result, [check for check in failed if check.severity == dg.AssetCheckSeverity.ERROR])


def _cause(run: Run, result: dg.ExecuteInProcessResult, blocking: list[dg.AssetCheckEvaluation]) -> BaseException:
    if run.failure:
        return run.failure
    if blocking:
        names = ", ".join(f"{check.asset_key.to_user_string()}: {check.check_name}" for check in blocking)
        return FreeMindError(
            f"Nothing was published, because blocking checks failed ({names}). `freemind ui` shows the rows at fault; "
            "`freemind rebuild` makes the tables again from the sources and the journal."
        )
    errors = [error for event in result.all_events if (error := getattr(event.event_specific_data, "error", None))]
    if any(error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt") for error in errors):
        return KeyboardInterrupt()
    reason = (errors[0].cause or errors[0]).message.strip() if errors else "no reason was recorded"
    if reason.startswith("sqlite3.OperationalError"):
        return disk_error(run.home.dagster, reason)
    return FreeMindError(f"The run failed: {reason}\n`freemind ui` has the details, under run {run.dagster_run_id}.")
