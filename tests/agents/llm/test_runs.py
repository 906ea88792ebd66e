"""Keeping the server busy, and never paying twice."""

import threading
from itertools import count

import pytest

from freemind_dagster.agents.requesting.dispatch import read_ahead
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import FIRST_LABELS
from tests.support.model_server import LABELS, MODEL, Fail, wait

pytestmark = pytest.mark.slow


def tweets(numbers):
    return (Question(str(number), f"tweet {number}") for number in numbers)


def asked(server):
    """The labels asked for since last time."""
    labels = sorted(name for call in server.calls for name in call.labels)
    server.calls.clear()
    return labels


@pytest.mark.parametrize(("mode", "requests"), [("agents", 5), ("fused", 1)])
def test_each_tweet_gets_its_own_five_labels_and_a_second_run_is_free(serve, labeller, label, backend, mode, requests):
    other = {"categorie": "question", "sentiment": "neutre", "type_probleme": "information", "score_gravite": 0}
    server = serve(lambda call: other if "§" in call.prompt else None)
    first, second = labeller(server, backend, mode=mode), labeller(server, backend, mode=mode)
    answers = label(first, "a", "§")
    assert answers["0"] == {name: Answer(value, MODEL) for name, value in LABELS.items()}
    assert answers["1"] == {name: Answer(value, MODEL) for name, value in (LABELS | other).items()}
    assert label(second, "a", "§") == answers
    assert len(server.calls) == 2 * requests

    usage = first.usage()
    assert (usage["requests"], usage["cache_hits"]) == (2 * requests, 0)
    assert usage["prompt_tokens"] == sum(len(call.prompt) // 4 for call in server.calls)
    assert usage["completion_tokens"] > 0
    assert 0 < usage["latency_p50_ms"] <= usage["latency_p95_ms"] <= usage["latency_p99_ms"]
    assert second.usage() == {
        **dict.fromkeys(("requests", "prompt_tokens", "completion_tokens"), 0),
        **dict.fromkeys(("latency_p50_ms", "latency_p95_ms", "latency_p99_ms")),
        "cache_hits": 2 * requests,
    }


def test_a1_to_a4_fly_together_and_a5_follows_in_the_same_step(serve, labeller):
    together = threading.Barrier(4, timeout=20)
    server = serve(lambda call: wait(together) if call.number <= 4 else None)
    [(_, answers)] = labeller(server).answer(tweets([1]), FIRST_LABELS)
    assert tuple(answers) == FIRST_LABELS
    assert server.peak == 4
    assert [call.labels for call in server.calls[4:]] == [("score_gravite",)]
    assert "Ton énervé" in server.calls[4].prompt


def test_only_the_labels_wanted_are_asked(serve, labeller):
    server = serve()
    [(_, answers)] = labeller(server).answer(tweets([1]), ("sentiment",))
    assert list(answers) == asked(server) == ["sentiment"]


def test_a5_is_skipped_when_the_tweet_is_not_useful(serve, labeller, label):
    server = serve(lambda call: {"utile": False})
    assert label(labeller(server), "a")["0"]["score_gravite"] == Answer(None, MODEL)
    assert asked(server) == sorted(FIRST_LABELS)


def test_each_agent_may_have_its_own_model(serve, labeller, label):
    answers = label(labeller(serve(), agent_models="A3=big:7b, a5=other"), "a")["0"]
    assert [answer.model for answer in answers.values()] == [MODEL, MODEL, "big:7b", MODEL, "other"]


def test_concurrency_is_the_number_of_requests_in_flight(serve, labeller):
    together = threading.Barrier(10, timeout=20)
    server = serve(lambda call: wait(together))
    assert len(list(labeller(server, mode="fused", concurrency=10).answer(tweets(range(50)), FIRST_LABELS))) == 50
    assert server.peak == 10


@pytest.mark.parametrize("concurrency", [1, 8])
def test_identical_requests_are_asked_once(serve, labeller, label, concurrency):
    server = serve(latency=0.02)
    run = labeller(server, concurrency=concurrency)
    answers = label(run, *["pareil"] * 6, Question("6", "pareil", ctx_before="autre contexte"))
    assert len(answers) == 7
    assert (len(server.calls), run.usage()["cache_hits"]) == (10, 25)


def test_requests_go_on_while_the_reader_is_busy_and_read_ahead_is_bounded(serve, labeller):
    server, readers = serve(), []
    endless = tweets(readers.append(threading.current_thread()) or number for number in count())
    stream = labeller(server, mode="fused").answer(endless, FIRST_LABELS)
    next(stream)
    server.wait_for_calls(read_ahead(4))
    stream.close()
    assert readers == [threading.current_thread()] * read_ahead(4)


@pytest.mark.parametrize("stop", ["close", "interrupt"])
def test_stopping_abandons_requests_in_flight_and_keeps_every_answer(serve, labeller, label, stop):
    server = serve(lambda call: wait(server.closing) if 10 < call.number <= 14 else None)
    stream = labeller(server, mode="fused").answer(tweets(range(30)), FIRST_LABELS)
    next(stream)
    server.wait_for_calls(14)
    if stop == "close":
        stream.close()
    else:
        with pytest.raises(KeyboardInterrupt):
            stream.throw(KeyboardInterrupt())
    assert not [thread for thread in threading.enumerate() if thread.name == "freemind-request"]
    assert len(label(labeller(server, mode="fused"), *tweets(range(30)))) == 30
    assert len(server.calls) == 30 + 4


def test_after_a_dead_server_finished_tweets_are_given_and_only_the_rest_is_asked(serve, labeller, label):
    dying = serve(lambda call: dying.stop() if call.number == 13 else None)
    done = []
    with pytest.raises(FreeMindError, match="can't be reached"):
        done.extend(
            q.id for q, _ in labeller(dying, concurrency=1, patience=0.1).answer(tweets(range(5)), FIRST_LABELS)
        )
    assert done == ["0", "1"]
    server = serve()
    label(labeller(server), *tweets(range(5)))
    assert len(server.calls) == 25 - 12


def test_a_run_that_stops_between_retries_resumes_at_the_next_one(serve, labeller, label):
    server = serve(lambda call: Fail(401) if call.number == 3 else {"sentiment": "colere"})
    with pytest.raises(FreeMindError):
        label(labeller(server, mode="fused"), "a")
    assert label(labeller(server, mode="fused"), "a")["0"]["sentiment"].error
    assert len(server.calls) == 4
    assert server.calls[3].body == server.calls[2].body


def test_editing_one_prompt_asks_that_agent_again_and_a5_where_its_inputs_changed(
    serve, labeller, label, edited_prompts
):
    server = serve(lambda call: {"sentiment": "mixte"} if "§" in call.prompt and "Nuance" in call.prompt else None)
    label(labeller(server), "a", "b", "§")
    asked(server)
    prompts = edited_prompts(lambda file: (file["agents"]["A3"].append("Nuance."), file.update(version="v3")))
    label(labeller(server, prompts=prompts, retry_invalid=True), "a", "b", "§")
    assert asked(server) == ["score_gravite", "sentiment", "sentiment", "sentiment"]


def test_another_model_back_end_or_header_is_another_request(serve, labeller, label, edited_prompts):
    server = serve()
    header = edited_prompts(lambda file: file["global"]["system_header"].append("Sois bref."))
    for change in ({}, {"model": "other"}, {"backend": "openai"}, {"prompts": header}):
        label(labeller(server, **change), "a")
        assert asked(server) == sorted(LABELS)


def test_invalid_answers_are_asked_again_only_when_relabelling_and_only_once(serve, labeller, label):
    server = serve(lambda call: {"score_gravite": 99})
    label(labeller(server), "a")
    asked(server)
    label(labeller(server), "a")
    assert asked(server) == []
    label(labeller(server, retry_invalid=True), "a")
    assert asked(server) == ["score_gravite"] * 3
    server.script = lambda call: None
    assert label(labeller(server, retry_invalid=True), "a")["0"]["score_gravite"] == Answer(5, MODEL)
