"""Logging a run to MLflow, which is an optional extra."""

import logging
import os
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from freemind_dagster.domain.errors import FreeMindError, InputError

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "freemind"

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",  # whoever gives a folder as the URI means it
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own default waits minutes for a server that is down
}


def check_available() -> None:
    """Quick: it imports nothing."""
    if find_spec("mlflow") is None:
        raise InputError(
            "--mlflow-uri needs the mlflow extra. In FreeMind's folder, run `.venv/bin/pip install -e '.[mlflow]'`."
        )


def log_run(uri: str, record: Mapping[str, object], enriched_csv: Path) -> None:
    """The record's numbers become metrics and the rest parameters; None is left out. The file is the artifact."""
    check_available()
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        _log(uri, {name: value for name, value in record.items() if value is not None}, enriched_csv)
    except Exception as error:  # each kind of store raises its own driver's errors
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise FreeMindError(f"The run could not be logged to MLflow at {uri}: {cause}. Check --mlflow-uri.") from error


def _log(uri: str, record: Mapping[str, object], artifact: Path) -> None:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    now = int(time.time() * 1000)
    numbers = {name: value for name, value in record.items() if isinstance(value, int | float)}
    client = MlflowClient(uri)
    run = client.create_run(_experiment_id(client, uri), run_name=str(record.get("run_id", EXPERIMENT))).info.run_id
    status = "FAILED"
    try:
        client.log_batch(
            run,
            metrics=[Metric(name, value, now, 0) for name, value in numbers.items()],
            params=[Param(name, str(value)) for name, value in record.items() if name not in numbers],
        )
        client.log_artifact(run, str(artifact))
        status = "FINISHED"
    finally:
        client.set_terminated(run, status)


def _experiment_id(client: "MlflowClient", uri: str) -> str:
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment and experiment.lifecycle_stage == "active":
        return str(experiment.experiment_id)
    if experiment:
        # A deleted experiment keeps its name, and only an active one can be renamed. Its runs stay deleted.
        old = experiment.experiment_id
        client.restore_experiment(old)
        try:
            client.rename_experiment(old, f"{EXPERIMENT}-deleted-{old}")
        finally:
            client.delete_experiment(old)
    return client.create_experiment(EXPERIMENT, _artifacts(uri))


def _artifacts(uri: str) -> str | None:
    """Beside a SQLite store. MLflow would put the tweets in whichever folder the command was run from."""
    if not uri.startswith("sqlite:///"):
        return None
    return (Path(uri.removeprefix("sqlite:///")).resolve().parent / "mlartifacts").as_uri()
