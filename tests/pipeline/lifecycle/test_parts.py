"""A long run with an LLM publishes its finished days while the model works on the others."""

import threading
import time

import pytest

from freemind_dagster.defs.instance import open_instance
from freemind_dagster.pipeline.lifecycle import parts
from tests.support.exports import tweet
from tests.support.homes import RESULT, TestHome
from tests.support.model_server import Fail, ScriptedServer
from tests.support.oracle import target_of

pytestmark = pytest.mark.slow

EARLY = [
    tweet(number, f"Plus de fibre, jour {number % 3}", f"2024-03-0{1 + number % 2} 10:00") for number in range(1, 9)
]
REPLY = [tweet(9, "Bonjour, nous regardons.", "2024-03-01 11:00", "free", in_reply_to=2)]
LATE = [tweet(10, "Le dernier", "2024-03-09 10:00")]


@pytest.fixture(autouse=True)
def _any_run_is_long(monkeypatch):
    monkeypatch.setattr(parts, "FEWEST_TWEETS", 1)
    monkeypatch.setattr(parts, "SHORTEST_SECONDS", 0)


def holding_the_last(home, then=None):
    """The last tweet is answered only once the others are in `freemind.duckdb`."""

    def script(call):
        if "Le dernier" in target_of(call):
            while not home.home.published.exists() and not server.closing.is_set():
                time.sleep(0.05)
            return then
        return None

    server = ScriptedServer(script)
    return server


@pytest.mark.parametrize("mode", ["fused", "agents"])
def test_the_parts_give_what_one_run_gives_for_the_same_requests(home, tmp_path, mode):
    whole, export = TestHome(tmp_path / "whole"), home.export(EARLY + REPLY + LATE)
    with ScriptedServer() as once:
        whole.load(export, mode=mode, **once.settings())
    with holding_the_last(home) as server:
        home.cli("run", export, *server.flags(), "--mode", mode)
    assert len(server.calls) == len(once.calls)
    assert home.rows(RESULT) == whole.rows(RESULT)
    totals = "SELECT status, days, labelled, labelled_by_rule, requests, cache_hits, coverage FROM runs"
    assert home.rows(totals) == whole.rows(totals)
    with open_instance(home.home) as instance:
        assert [run.tags["freemind/days"] for run in instance.get_runs() if run.is_success] == ["1", "2"]


def test_the_last_part_starts_before_the_last_answer_and_asks_nothing_twice(home, monkeypatch):
    monkeypatch.setattr(parts, "SHORTEST_SECONDS", 10**6)
    waited = threading.Event()
    monkeypatch.setattr(parts._Asking, "wait", lambda self, real=parts._Asking.wait: waited.set() or real(self))

    def script(call):
        return Fail(401) if "Le dernier" in target_of(call) and not waited.wait(120) else None

    with ScriptedServer(script) as server:
        home.cli("run", home.export(EARLY + LATE), *server.flags(), "--mode", "fused")
    assert sum("Le dernier" in target_of(call) for call in server.calls) == 1
    assert len(home.tweets()) == len(EARLY) + 1


def test_a_failure_keeps_the_published_days_and_the_next_run_asks_for_the_rest_only(home):
    with holding_the_last(home, then=Fail(401)) as server:
        failed = home.cli("run", home.export(EARLY + LATE), *server.flags(), "--mode", "fused", code=1)
    assert "401" in failed.err
    assert (len(home.tweets()), home.changed_days()) == (len(EARLY), ["2024-03-09"])
    assert home.cli("status", code=1)
    assert not [thread for thread in threading.enumerate() if thread.name == "freemind-request"]
    with ScriptedServer() as server:
        home.cli("run", *server.flags(), "--mode", "fused")
    assert (len(server.calls), len(home.tweets())) == (1, len(EARLY) + 1)
