"""What real servers do, and what is sent to them because of it."""

import json
from email.utils import formatdate
from itertools import takewhile
from time import time

import pytest

from freemind_dagster.agents.prompting.prompts import load_prompts
from freemind_dagster.backends.faults import Fault
from freemind_dagster.domain.answers import Question
from tests.support.model_server import LABELS, Fail, Say, values

pytestmark = pytest.mark.slow

WHOLE = json.dumps(LABELS)


def shared_start(server):
    columns = zip(*(call.prompt for call in server.calls), strict=False)
    return "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def test_ollama_is_told_never_to_truncate_nor_to_penalise_nor_to_ramble(serve, labeller, label):
    server = serve()
    label(labeller(server, context_tokens=8000), "a")
    for call in server.calls:
        assert (call.body["truncate"], call.body["shift"], call.body["stream"]) == (False, False, False)
        greedy, penalties = {"temperature": 0, "seed": 0, "top_p": 1}, {"presence_penalty": 0, "frequency_penalty": 0}
        assert call.body["options"] == {**greedy, **penalties, "repeat_penalty": 1, "num_ctx": 8000, "num_predict": 512}


def test_openai_gets_a_strict_schema_a_length_limit_and_the_key(serve, labeller, label):
    server = serve()
    label(labeller(server, "openai", mode="fused", api_key="sk-secret\n"), "a")
    [call] = server.calls
    assert call.body["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": call.schema},
    }
    assert (call.body["temperature"], call.body["max_tokens"]) == (0, 512)
    assert [call.body[f"{kind}_penalty"] for kind in ("repeat", "repetition", "presence", "frequency")] == [1, 1, 0, 0]
    assert call.headers["Authorization"] == "Bearer sk-secret"
    assert "api-key" not in call.headers


def test_the_schema_has_only_enums_booleans_and_bounded_integers(serve, labeller, label, backend):
    server = serve()
    label(labeller(server, backend, mode="fused"), "a")
    enums = {term.key: {"type": "string", "enum": list(term.words)} for term in load_prompts().terms.values()}
    assert server.calls[0].schema == {
        "type": "object",
        "properties": {
            **enums,
            "utile": {"type": "boolean"},
            "note": {"type": "integer", "minimum": -10, "maximum": 10},
        },
        "required": ["sujet", "nature", "ton", "utile", "note"],
        "additionalProperties": False,
    }


def test_the_agents_requests_start_alike_up_to_the_end_of_the_tweet(serve, labeller, label):
    server = serve()
    label(labeller(server), Question("0", "le tweet", ctx_refs="le tweet cité"))
    assert "le tweet cité" in shared_start(server)


def test_every_request_of_both_modes_starts_with_the_same_guide(serve, labeller, label):
    server = serve()
    label(labeller(server, mode="fused"), "a", "b")
    label(labeller(server), "c")
    assert len(shared_start(server)) > 0.9 * len(server.calls[0].prompt)


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "the input length exceeds the context length"),
        Fail(400, "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"),
        Fail(400, "This model's maximum context length is 4096 tokens."),
        Fail(413, body="<html>Request Entity Too Large</html>"),
        Say(WHOLE, prompt_tokens=4096),
    ],
)
def test_a_long_prompt_loses_context_but_never_the_tweet(serve, labeller, label, backend, refusal):
    server = serve(lambda call: refusal if call.prompt.count("¤") > 500 else None)
    text = "§" * 3000
    answers = label(labeller(server, backend, mode="fused"), Question("0", text, *["¤" * 800] * 3))
    assert values(answers["0"]) == LABELS
    assert [call.prompt.count("¤") for call in server.calls] == [1600, 800, 400]
    assert all(text in call.prompt for call in server.calls)


def test_a_tweet_too_long_for_the_model_fails_alone_until_the_context_grows(serve, labeller, label):
    def script(call):
        if len(call.prompt) // 2 > call.body["options"]["num_ctx"]:
            return Fail(400, "the input length exceeds the context length")
        return None

    server, tweets = serve(script), (Question("0", "§" * 5000, "parent"), "court")
    answers = label(labeller(server), *tweets)
    assert all(answer.value is None and "too long" in answer.error for answer in answers["0"].values())
    assert values(answers["1"]) == LABELS
    server.calls.clear()
    assert values(label(labeller(server, context_tokens=8192), *tweets)["0"]) == LABELS
    assert ["parent<" in call.prompt for call in server.calls] == [True] * 5


def test_an_answer_cut_by_the_length_limit_is_asked_again_with_more_room(serve, labeller, label, backend):
    server = serve(lambda call: {"score_gravite": 7} if call.is_retry else Say(WHOLE, cut=True))
    assert label(labeller(server, backend, mode="fused"), "a")["0"]["score_gravite"].value == 7
    limits = [call.body.get("max_tokens") or call.body["options"]["num_predict"] for call in server.calls]
    assert limits == [512, 2048]


def test_the_model_recorded_is_the_one_that_the_answer_names(serve, labeller, label, backend):
    server = serve(lambda call: Say(WHOLE, model="what-is-loaded.gguf"))
    answers = label(labeller(server, backend), "a")["0"]
    assert {(answer.model, answer.confidence) for answer in answers.values()} == {("what-is-loaded.gguf", None)}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_requests_bypass_the_proxy(serve, labeller, label, monkeypatch, host):
    server, proxy = serve(), serve()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert values(label(labeller(server, base_url=f"http://{host}:{server.port}"), "a")["0"]) == LABELS


@pytest.mark.parametrize(
    "reply",
    [
        Say("", reasoning=WHOLE),
        Say(None, reasoning=f"Voyons. {WHOLE}"),
        Say(f"```json\n{WHOLE}\n```"),
        Say(f'<think>peut-être {{"utile": false}} ou {{ non</think>\n{WHOLE}'),
        Say(f"Voici {{la réponse}} : {WHOLE} Bonne journée {{}}", reasoning='{"utile": false}'),
    ],
)
def test_json_is_found_wherever_the_server_puts_it(serve, labeller, label, backend, reply):
    server = serve(lambda call: reply)
    assert values(label(labeller(server, backend, mode="fused"), "a")["0"]) == LABELS
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("seed", Fail(400, 'Unknown name "seed": Cannot find field.')),
        ("logprobs", Fail(422, body='{"detail": [{"loc": ["body", "top_logprobs"], "msg": "not permitted"}]}')),
        ("max_tokens", Fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
        ("seed", Fail(400, "Bad request")),
    ],
)
def test_a_rejected_optional_parameter_is_dropped_and_stays_dropped(serve, labeller, label, parameter, refusal):
    server = serve(lambda call: refusal if parameter in call.body else None)
    assert values(label(labeller(server, "openai", concurrency=1), "a")["0"]) == LABELS
    assert len(server.calls) <= 7
    kept = server.calls[-1].body.keys()
    assert {"temperature", "response_format", "logprobs"} - {parameter} <= kept
    assert {"max_tokens", "max_completion_tokens"} & kept


def test_a_full_queue_lowers_concurrency_which_then_recovers(serve, labeller, label):
    def script(call):
        return Fail(503, "server busy, please try again") if call.in_flight > 2 and call.number <= 100 else None

    server = serve(script, latency=0.01)
    answers = label(labeller(server, mode="fused", concurrency=8), *map(str, range(300)))
    assert all(values(each) == LABELS for each in answers.values())
    assert max(call.in_flight for call in server.calls[40:100]) <= 4
    assert len(server.calls) < 335
    assert max(call.in_flight for call in server.calls[100:]) > 4


def test_retry_after_is_honoured(serve, labeller, label):
    server = serve(lambda call: Fail(429, headers={"Retry-After": "1"}) if call.number == 1 else None)
    label(labeller(server, mode="fused"), "a")
    assert server.calls[1].at - server.calls[0].at >= 1


def test_retry_after_may_be_a_date_or_nonsense():
    assert 90 < Fault("", 503, formatdate(time() + 100, usegmt=True)).retry_after <= 100
    assert [Fault("", 503, header).retry_after for header in ("soon", "-1", "nan", formatdate(0))] == [0] * 4
