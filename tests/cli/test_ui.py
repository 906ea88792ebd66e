import json
import os
import signal
import socket
import time
import urllib.request

import psutil
import pytest

from tests.support.exports import THREAD, write_export
from tests.support.ports import free_port

pytestmark = pytest.mark.slow

STATE = """{
  runsOrError { ... on Runs { results { jobName status } } }
  repositoriesOrError { ... on RepositoryConnection { nodes { schedules { scheduleState { status } } } } }
}"""


def ask(port, query):
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/graphql", json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
        return json.load(reply)["data"]


OWN = """
import dagster as dg
from freemind_dagster import build_defs

@dg.asset(deps=["tweets_enriched"], required_resource_keys={"duckdb"})
def own(context):
    with context.resources.duckdb.get_connection() as db:
        db.execute("CREATE TABLE own AS SELECT id FROM tweets_enriched")

defs = build_defs([own])
"""


@pytest.mark.parametrize("own", [[], ["--definitions", "own_assets:defs"]], ids=["as shipped", "with own assets"])
def test_the_ui_publishes_a_file_dropped_in_the_inbox_and_stops_its_children_on_sigterm(home, tmp_path, own):
    home.home.create()
    (tmp_path / "own_assets.py").write_text(OWN)
    os.utime(write_export(home.home.inbox / "export.csv", THREAD), (0, 0))
    port = free_port()
    log = tmp_path / "ui.log"
    with (
        log.open("w") as stderr,
        home.start("ui", "--port", port, "--context-chars", 5, *own, stderr=stderr, cwd=tmp_path) as ui,
    ):
        try:
            assert f"http://127.0.0.1:{port}" in ui.stdout.readline()
            done = {"jobName": "freemind_pipeline", "status": "SUCCESS"}
            deadline = time.monotonic() + 600
            while done not in (state := ask(port, STATE))["runsOrError"]["results"]:
                assert time.monotonic() < deadline, state
                assert "FAILURE" not in str(state)
                assert "Traceback" not in log.read_text()
                time.sleep(2)
            family = psutil.Process(ui.pid).children(recursive=True)
        finally:
            ui.send_signal(signal.SIGTERM)
    assert "RUNNING" in str(state["repositoriesOrError"])
    assert home.tweets()["102"]["ctx_before"] == "@free"
    assert ({"name": "own"} in home.rows("SHOW TABLES")) == bool(own)
    assert ui.returncode == 0
    assert "published: rechecking" in log.read_text()
    assert "Warning" not in log.read_text()
    assert "ASSET_MATERIALIZATION" not in log.read_text()
    assert [child for child in family if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_port_in_use_is_a_usage_error(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in home.cli("ui", "--port", taken.getsockname()[1], code=2).err
