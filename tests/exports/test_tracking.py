import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.exports import tracking
from tests.support.exports import THREAD, read_export
from tests.support.homes import TestHome
from tests.support.model_server import closed_url

pytestmark = pytest.mark.slow

RECORD = {"run_id": "20240301-1000-abcdef0", "llm_model": "m:3b", "requests": 10, "coverage": 0.5, "ended_at": None}


@pytest.fixture
def enriched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tweets_enriched.csv").write_text("id\n1\n")
    with mock.patch.dict(os.environ, MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_HTTP_REQUEST_MAX_RETRIES="0"):
        yield tmp_path / "tweets_enriched.csv"


@pytest.mark.parametrize("uri", ["sqlite:///{}/mlflow.db", "{}"])
def test_each_run_is_logged_with_its_figures_and_its_table(enriched, tmp_path, uri):
    mlflow = pytest.importorskip("mlflow")
    uri = uri.format(tmp_path / "store")
    tracking.log_run(uri, RECORD, enriched)
    tracking.log_run(uri, RECORD, enriched)
    client = mlflow.MlflowClient(uri)
    run, _ = client.search_runs([client.get_experiment_by_name("freemind").experiment_id])
    assert (run.info.run_name, run.info.status) == (RECORD["run_id"], "FINISHED")
    assert run.data.params == {"run_id": RECORD["run_id"], "llm_model": "m:3b"}
    assert run.data.metrics == {"requests": 10, "coverage": 0.5}
    assert [file.read_text() for file in Path("store").rglob(enriched.name)] == ["id\n1\n"] * 2


@pytest.mark.parametrize("uri", ["sqlite:///{}/mlflow.db", "{}"])
def test_a_deleted_experiment_starts_afresh_and_its_runs_stay_deleted(enriched, tmp_path, uri):
    mlflow = pytest.importorskip("mlflow")
    uri = uri.format(tmp_path / "store")
    tracking.log_run(uri, RECORD, enriched)
    client = mlflow.MlflowClient(uri)
    for name in ("second", "third"):
        client.delete_experiment(client.get_experiment_by_name("freemind").experiment_id)
        tracking.log_run(uri, RECORD | {"run_id": name}, enriched)
        active = {one.name: one.experiment_id for one in client.search_experiments() if "freemind" in one.name}
        assert list(active) == ["freemind"]
        assert [run.info.run_name for run in client.search_runs([active["freemind"]])] == [name]


def test_a_run_of_the_pipeline_logs_its_record_and_the_enriched_rows(enriched, tmp_path):
    mlflow = pytest.importorskip("mlflow")
    home, uri = TestHome(tmp_path / "home"), str(tmp_path / "store")
    home.load(THREAD, mlflow_uri=uri)
    client = mlflow.MlflowClient(uri)
    (run,) = client.search_runs([client.get_experiment_by_name("freemind").experiment_id])
    assert (run.data.metrics["labelled"], run.data.params["run_id"]) == (3, home.value("SELECT run_id FROM runs"))
    rows = {row["id"]: row for row in read_export(next(Path("store").rglob(enriched.name)))}
    assert (len(rows), rows["101"]["full_text"]) == (4, "'" + THREAD[0]["full_text"])


def test_a_tracking_server_that_is_down_is_named(enriched):
    pytest.importorskip("mlflow")
    with pytest.raises(FreeMindError, match=r"could not be logged to MLflow at http://127.*--mlflow-uri"):
        tracking.log_run(closed_url(), RECORD, enriched)


def test_without_the_extra_the_error_says_how_to_get_it(enriched, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(InputError, match=r"pip install.*\[mlflow\]"):
        tracking.log_run("store", RECORD, enriched)
