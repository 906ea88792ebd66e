"""One execution of the pipeline's job, and the cause of its failure in plain words."""

import warnings
from collections.abc import Callable

import dagster as dg

from freemind_dagster.defs import days as partitions
from freemind_dagster.defs.checks import CHECKS, inbox_read
from freemind_dagster.defs.history import pruning, reporting, thinning
from freemind_dagster.defs.instance import PROCESS_TAG, fail_dead_runs, this_process
from freemind_dagster.defs.jobs import PIPELINE, PUBLISH
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.files import disk_error
from freemind_dagster.storage.warehouse import changes

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_OUR_CHECKS = {key for checks in CHECKS for key in checks.check_keys}

# Where an event loop is already running, as in a notebook, Dagster skips a clean-up that FreeMind has no use for.
warnings.filterwarnings("ignore", "coroutine 'BaseEventLoop.shutdown_asyncgens'", RuntimeWarning, "dagster")


def launch(instance: dg.DagsterInstance, job_named: Callable[[str], dg.JobDefinition], run: Run, days: Days) -> None:
    """Materialise `days` and publish; with no day, only publish. The caller holds the home's lock."""
    fail_dead_runs(instance)
    reporting.catch_up(instance, run.home, run.say)
    pruning.prune(instance, run.settings.history_days)
    thinning.thin(instance)
    run.in_dagster = True
    job = job_named(PIPELINE if days else PUBLISH)
    tags = {PROCESS_TAG: this_process(), "freemind/run_id": run.run_id, "freemind/relabel": str(run.relabel)}
    if days:
        tags |= partitions.tags_for(days) | {"freemind/days": str(len(days))}
    with partitions.only(partitions.keys_of(days)):
        result = job.execute_in_process(
            run_config=_QUIET if "console" in job.loggers else None,
            instance=instance,
            resources={"run": run},
            tags=tags,
            run_id=run.early_id or run.dagster_run_id,
            raise_on_error=False,
        )
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    blocking = [check for check in failed if check.blocking and check.severity == dg.AssetCheckSeverity.ERROR]
    for check in failed:
        if check not in blocking:
            run.say(f"Warning: {_warning(check)}")
    if not result.success:
        if run.published:  # one of the user's assets failed afterwards, and the next run must try it again
            with run.home.warehouse.write() as db:
                changes.mark_changed(db, days)
        raise _cause(run, result, blocking)


def _name(check: dg.AssetCheckEvaluation) -> str:
    return f"{check.asset_key.to_user_string()}: {check.check_name}"


def _warning(check: dg.AssetCheckEvaluation) -> str:
    if check.asset_check_key in inbox_read.check_keys:
        return "the inbox holds a file that was refused. `freemind status` says why."
    if check.asset_check_key in _OUR_CHECKS:
        return f"{check.check_name} fired on {check.metadata['rate'].value:.0%} of this run's tweets."
    return f"a check failed ({_name(check)})."


def _cause(run: Run, result: dg.ExecuteInProcessResult, blocking: list[dg.AssetCheckEvaluation]) -> BaseException:
    if run.failure:
        return run.failure
    unpublished = "The last days were not published" if run.earlier_parts else "Nothing was published"
    outcome = "The tables were published, but" if run.published else f"{unpublished}, because"
    if blocking:
        ours = any(check.asset_check_key in _OUR_CHECKS for check in blocking)
        names = ", ".join(map(_name, blocking))
        return FreeMindError(
            f"{outcome} blocking checks failed ({names}). `freemind ui` shows the rows at fault"
            + ("; `freemind rebuild` makes the tables again from the sources and the journal." if ours else ".")
        )
    errors = [
        (event.step_key, error)
        for event in result.all_events
        if (error := getattr(event.event_specific_data, "error", None))
    ]
    if any(error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt") for _, error in errors):
        return KeyboardInterrupt()
    step, error = errors[0] if errors else (None, None)
    reason = (error.cause or error).message.strip() if error else "no reason was recorded"
    if reason.startswith("sqlite3.OperationalError"):
        return disk_error(run.home.dagster, reason)
    return FreeMindError(
        f"{outcome} {f'the step {step}' if step else 'the run'} failed: {reason}\n"
        f"`freemind ui` has the details, under run {result.run_id}."
    )
