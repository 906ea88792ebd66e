"""A list of addresses in `base_url`."""

import threading
from functools import partial

import pytest

from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.backends.chat import ChatRequest
from freemind_dagster.backends.pool import open_server
from freemind_dagster.backends.usage import Usage
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.settings import Settings, load_settings
from tests.support.homes import invoke
from tests.support.model_server import LABELS, Fail, HangUp, closed_url, values, wait

pytestmark = pytest.mark.slow

TWEETS = [f"tweet {number}" for number in range(60)]


@pytest.fixture
def said():
    return []


@pytest.fixture
def pooled(journal, said, monkeypatch):
    monkeypatch.setattr("freemind_dagster.backends.server._FIRST_PAUSE", 0.002)

    def make(*servers, **settings):
        urls = ",".join(server if isinstance(server, str) else server.url for server in servers)
        settings = Settings(**{"backend": "ollama", "model": "scripted", "mode": "fused", "base_url": urls, **settings})
        return LlmLabeller(settings, journal, connect=partial(open_server, say=said.append))

    return make


def all_labelled(answers, count=None):
    return [values(answer) for answer in answers.values()] == [LABELS] * (count or len(TWEETS))


def test_each_server_is_filled_to_the_concurrency_and_no_request_is_sent_twice(serve, pooled, label):
    together = threading.Barrier(6, timeout=60)
    servers = [serve(lambda call: wait(together) if call.number <= 2 else None) for _ in range(3)]
    assert all_labelled(label(pooled(*servers, concurrency=2), *TWEETS))
    assert [server.peak for server in servers] == [2, 2, 2]
    assert sum(len(server.calls) for server in servers) == len(TWEETS)


def test_the_least_busy_server_gets_the_request(serve, pooled):
    release = threading.Event()
    stuck, free = serve(lambda call: wait(release)), serve()
    labeller = pooled(stuck, free, concurrency=4)
    server = open_server(labeller.endpoint, Usage())
    request = ChatRequest("scripted", [{"role": "user", "content": "a"}], labeller.team.agents[0].schema, 64)
    first = threading.Thread(target=server.complete, args=(request,))
    first.start()
    stuck.wait_for_calls(1)
    for _ in range(5):
        server.complete(request)
    release.set()
    first.join()
    server.close()
    assert (len(stuck.calls), len(free.calls)) == (1, 5)


@pytest.mark.parametrize(
    "failure",
    [
        HangUp(),
        Fail(500),
        Fail(503),
        Fail(401),
        Fail(404, "model not found"),
        Fail(429, headers={"Retry-After": "3600"}),
    ],
    ids=["hangs up", "crashes", "is full", "wants a key", "lacks the model", "asks for an hour"],
)
def test_a_failing_server_costs_no_label_however_little_patience_there_is(serve, pooled, label, failure):
    sound = serve()
    assert all_labelled(label(pooled(serve(lambda call: failure), closed_url(), sound, patience=0.2), *TWEETS))
    assert len(sound.calls) == len(TWEETS)


def test_a_server_that_dies_is_dropped_then_used_again_once_it_is_back(serve, pooled, said):
    dying, steady = serve(lambda call: dying.stop() if call.number == 3 else None), serve(latency=0.01)
    endless = (Question(str(number), f"tweet {number}") for number in range(100_000))
    back = None
    for _, answers in pooled(dying, steady, concurrency=2, patience=1).answer(endless, FIRST_LABELS):
        assert all(answer.error is None for answer in answers.values())
        if said and back is None:
            back = serve(port=dying.port)
        if back and len(back.calls) > 20:
            break
    dropped, returned = said
    assert dropped.startswith(f"Warning: {dying.url} is left out")
    assert returned == f"{dying.url} answers again."


def test_a_frozen_server_hands_its_requests_over(serve, pooled, label):
    frozen = serve(lambda call: wait(frozen.closing))
    frozen.frozen = True
    assert all_labelled(label(pooled(frozen, serve(), patience=0.1, timeout=600), *TWEETS))


def test_when_every_server_stays_down_the_run_stops_and_names_each(serve, pooled, label):
    full, absent = serve(lambda call: Fail(503)), closed_url()
    with pytest.raises(FreeMindError, match="No model server answers") as error:
        label(pooled(full, absent, patience=0.3), *TWEETS)
    assert f"{full.url} stays unavailable" in str(error.value)
    assert f"{absent} can't be reached" in str(error.value)


def test_a_wrong_key_everywhere_stops_at_once(serve, pooled, label):
    servers = [serve(lambda call: Fail(401)) for _ in range(2)]
    with pytest.raises(FreeMindError, match="wants a key"):
        label(pooled(*servers, concurrency=2, patience=3600), *TWEETS)
    assert sum(len(server.calls) for server in servers) <= 4


def test_a_short_wait_that_every_server_asks_for_is_granted(serve, pooled, label):
    busy = Fail(429, headers={"Retry-After": "0.5"})
    servers = [serve(lambda call: busy if call.number == 1 else None) for _ in range(2)]
    assert all_labelled(label(pooled(*servers, patience=0.01), "a"), 1)


def test_a_tweet_that_servers_refuse_or_crash_on_drops_none_of_them(serve, pooled, label, said):
    def script(call):
        return Fail(400, "content filter") if "§" in call.prompt else Fail(500) if "¤" in call.prompt else None

    servers = [serve(script), serve(script)]
    assert "content filter" in label(pooled(*servers), "§", "b")["0"]["utile"].error
    with pytest.raises(FreeMindError, match="No labels for tweet 0"):
        label(pooled(*servers), "¤", "c")
    assert said == []


@pytest.mark.parametrize(
    "written",
    [
        "http://a:1,https://b/v1/",
        " http://a:1 , https://b/v1,",
        "http://a:1 https://b/v1 http://a:1/",
        '["http://a:1", "https://b/v1"]',
    ],
)
def test_a_list_can_be_written_in_several_ways(written):
    assert load_settings(base_url=written).base_url == "http://a:1,https://b/v1"


def test_the_settings_file_takes_a_list(tmp_path):
    (tmp_path / "freemind.toml").write_text('base_url = ["http://a:1", "http://b/x,y/v1"]')
    labeller = LlmLabeller(load_settings(home=tmp_path, backend="ollama", model="m"), None)
    assert [one.url for one in labeller.endpoint.each()] == ["http://a:1", "http://b/x,y/v1"]


@pytest.mark.parametrize(
    "written", ["http://a:1,b:2", "http://a/v1,b:2/v1", "http://a,b", "http://a,http://me:pw@b", "[", ","]
)
def test_one_wrong_address_refuses_the_list(written):
    with pytest.raises(InputError, match="--base-url"):
        load_settings(base_url=written)


def test_doctor_reports_each_server_and_passes_while_one_answers(serve, home):
    server, absent = serve(), closed_url()
    outcome = invoke("doctor", *server.flags(), f"--base-url={absent},{server.url}", "--home", home)
    assert outcome.code == 0
    lines = [line for line in outcome.out.splitlines() if "Server:" in line]
    assert [(line.split()[0], url in line) for line, url in zip(lines, (absent, server.url), strict=True)] == [
        ("warn", True),
        ("ok", True),
    ]
