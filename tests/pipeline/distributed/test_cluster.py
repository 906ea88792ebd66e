"""Labelling on a real Dask scheduler, with two worker processes."""

import sys
import threading
import zlib
from contextlib import ExitStack

import pytest

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import VALUES
from freemind_dagster.pipeline.distributed import cluster
from freemind_dagster.pipeline.steps import built_in_labels
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES
from tests.support.clusters import DaskCluster
from tests.support.exports import THREAD, read_export
from tests.support.homes import RESULT, TestHome, invoke
from tests.support.model_server import Fail, Say, ScriptedServer, closed_url
from tests.support.oracle import target_of
from tests.support.paths import SAMPLE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

TWEETS = read_export(SAMPLE)[:120]
KEY = "sk-a-very-secret-key"


def opinion(call):
    """Labels that differ from tweet to tweet, and a few answers that are no JSON."""
    number = zlib.crc32(target_of(call).encode())
    if number % 23 == 0:
        return Say("Je ne sais pas.")
    return {label: values[(number >> place) % len(values)] for place, (label, values) in enumerate(VALUES.items())}


def tables(home):
    agents = [home.rows(f"SELECT * EXCLUDE (run_id) FROM {table.name} ORDER BY id") for table in LABEL_TABLES.values()]
    return [home.rows(RESULT), *agents]


def requests(home):
    return home.value("SELECT sum(requests) FROM runs")


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda script=opinion, **options: stack.enter_context(ScriptedServer(script, **options))


@pytest.fixture
def alone(tmp_path):
    return TestHome(tmp_path / "alone")


@pytest.fixture
def sample_home_elsewhere(_filled, alone):
    return _filled("sample", SAMPLE, alone)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two workers with a key and no server of their own, for the tests that kill nothing."""
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as dask:
        dask.add_workers({"FREEMIND_API_KEY": KEY}, {"FREEMIND_API_KEY": KEY})
        yield dask


@pytest.fixture
def dask(tmp_path):
    with DaskCluster(tmp_path / "cluster") as started:
        yield started


def tasks_done(dask):
    with dask.client() as client:
        return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_built_in_labeller_gives_the_same_rows_from_workers_that_never_see_the_home(
    pair, home, sample_home_elsewhere, monkeypatch
):
    def record_opens():
        sys.opened = []
        sys.addaudithook(lambda event, arguments: event == "open" and sys.opened.append(str(arguments[0])))

    monkeypatch.setattr(built_in_labels, "_BATCH_TWEETS", 10)
    before = tasks_done(pair)
    with pair.client() as client:
        client.run(record_opens)
        home.cli("run", SAMPLE, "--dask-address", pair.address)
        seen = client.run(lambda: (sys.opened, "duckdb" in sys.modules)).values()
    assert tables(home) == tables(sample_home_elsewhere)
    assert all(after > earlier for earlier, after in zip(before, tasks_done(pair), strict=True))
    for opened, has_duckdb in seen:
        assert opened
        assert not [path for path in opened if str(home.root) in path or path.endswith(".npz")]
        assert not has_duckdb


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_an_llm_gives_the_same_rows_for_the_same_requests(pair, home, alone, serve, mode, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 0.001)  # so that waits often end while a result is being fetched
    here, there = serve(), serve()
    alone.load(TWEETS, **here.settings(), mode=mode)
    before = tasks_done(pair)
    home.load(TWEETS, **there.settings(), mode=mode, dask_address=pair.address)
    assert tables(home) == tables(alone)
    assert sorted(call.prompt for call in there.calls) == sorted(call.prompt for call in here.calls)
    assert requests(home) == len(there.calls)
    done = [after - earlier for earlier, after in zip(before, tasks_done(pair), strict=True)]
    assert all(done)
    assert sum(done) < len(there.calls)


def test_what_workers_were_paid_for_is_in_the_journal_and_needs_no_cluster_again(pair, home, serve):
    server = serve()
    home.load(TWEETS, **server.settings(), mode="fused", dask_address=pair.address)
    before, asked = tables(home), len(server.calls)
    home.cli("rebuild", *server.flags(), "--mode=fused", "--dask-address", closed_url().replace("http", "tcp"))
    assert (tables(home), len(server.calls)) == (before, asked)


def test_workers_use_their_own_key_and_no_key_is_stored_or_logged(pair, home, serve):
    server = serve(lambda call: Say(call.headers["Authorization"]))
    home.load(THREAD, **server.settings(), mode="fused", dask_address=pair.address, api_key="the-run-s-own-key")
    assert {call.headers["Authorization"] for call in server.calls} == {f"Bearer {KEY}"}
    assert home.value("SELECT max(raw_answer) FROM labels_utile") == "Bearer [key]"
    assert not [file for file in home.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
    assert KEY not in pair.logs()


def test_a_server_s_refusal_reaches_the_user_and_no_tweet_reaches_dask_s_logs(pair, home, serve):
    server = serve(lambda call: Fail(404, "model 'scripted' not found"))
    with pytest.raises(FreeMindError, match="no model named scripted"):
        home.load(THREAD, **server.settings(), dask_address=pair.address)
    assert "clignote" not in pair.logs()


def test_doctor_counts_the_workers_and_asks_through_them(pair, home, serve):
    server = serve(lambda call: None)
    outcome = home.cli("doctor", *server.flags(), "--dask-address", pair.address)
    assert f"{pair.address} has 2 workers" in outcome.out
    assert server.calls[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("with_llm", [False, True])
def test_a_worker_with_another_release_labels_nothing(pair, home, serve, monkeypatch, with_llm):
    monkeypatch.setattr(cluster.bundle, "commit", lambda: "1234567")
    with pytest.raises(FreeMindError, match=r"has FreeMind \w+, and this is 1234567"):
        home.load(THREAD, **serve().settings() if with_llm else {}, dask_address=pair.address, patience=0.1)


def test_a_worker_killed_among_its_requests_changes_no_row(dask, home, alone, serve):
    def kill_the_worker(call):
        if call.number == 40:
            doomed.kill()
        return opinion(call)

    here, first, second = serve(), serve(kill_the_worker), serve()
    doomed, _ = dask.add_workers({"FREEMIND_BASE_URL": first.url + "/v1"}, {"FREEMIND_BASE_URL": second.url + "/v1"})
    alone.load(TWEETS, **here.settings("openai"))
    home.load(TWEETS, backend="openai", model="scripted", concurrency=4, dask_address=dask.address)
    assert doomed.poll() is not None
    assert tables(home) == tables(alone)
    assert 0 < len(first.calls) + len(second.calls) - len(here.calls) <= 2 * 4
    assert max(first.peak, second.peak) <= 4


def test_a_worker_killed_among_the_built_in_labeller_s_batches_changes_no_row(
    dask, home, sample_home_elsewhere, monkeypatch
):
    def questions(*arguments):
        for number, batch in enumerate(read(*arguments)):
            if number == 12:
                doomed.kill()
            yield batch

    doomed, _ = dask.add_workers({}, {})
    read = built_in_labels._questions
    monkeypatch.setattr(built_in_labels, "_BATCH_TWEETS", 5)
    monkeypatch.setattr(built_in_labels, "_questions", questions)
    home.load(SAMPLE, dask_address=dask.address)
    assert doomed.poll() is not None
    assert tables(home) == tables(sample_home_elsewhere)


def test_a_run_waits_for_a_first_worker_and_survives_its_server(dask, home, serve):
    server = serve()
    joining = threading.Thread(target=dask.add_workers, args=({"FREEMIND_BASE_URL": closed_url()}, {}))
    joining.start()
    home.load(TWEETS, **server.settings(), mode="fused", dask_address=dask.address, patience=120)
    joining.join()
    assert (len(home.tweets()), requests(home)) == (len({tweet["id"] for tweet in TWEETS}), len(server.calls))


@pytest.mark.parametrize("with_llm", [False, True])
def test_with_no_worker_or_no_scheduler_the_run_stops_and_a_later_one_finishes(
    dask, home, serve, monkeypatch, with_llm
):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 2)
    settings = serve().settings() if with_llm else {}
    with pytest.raises(FreeMindError, match="has no worker"):
        home.load(THREAD, **settings, dask_address=dask.address, patience=0.1)
    dask.scheduler.kill()
    with pytest.raises(FreeMindError, match=r"can't be reached.*dask scheduler"):
        home.load(**settings, dask_address=dask.address)
    assert not home.home.published.exists()
    home.load(**settings)
    assert len(home.tweets()) == len(THREAD)


def test_a_scheduler_killed_in_mid_run_stops_it_and_the_answers_are_kept(dask, home, serve):
    def kill_the_scheduler(call):
        if call.number == 30:
            dask.scheduler.kill()
        return opinion(call)

    server = serve(kill_the_scheduler)
    dask.add_workers({})
    settings = server.settings() | {"mode": "fused", "concurrency": 2}
    with pytest.raises(FreeMindError, match=r"scheduler at .* is gone"):
        home.load(TWEETS, **settings, dask_address=dask.address, patience=2)
    home.load(**settings)
    assert len(server.calls) - len({call.prompt for call in server.calls}) <= 2 * 2


def test_without_the_extra_or_with_a_wrong_address_nothing_is_stored(home, monkeypatch):
    assert "tcp://127.0.0.1:8786" in home.cli("run", SAMPLE, "--dask-address", "scheduler", code=2).err
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = invoke("run", SAMPLE, "--dask-address", "tcp://127.0.0.1:8786", "--home", home.root)
    assert (outcome.code, "needs the dask extra" in outcome.err, home.root.exists()) == (2, True, False)
