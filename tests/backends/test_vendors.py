"""Each vendor's own ways, in the words that it uses."""

import json

import pytest

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.settings import load_settings
from tests.support.model_server import AZURE, LABELS, Fail, Say, values

pytestmark = pytest.mark.slow

WHOLE = json.dumps(LABELS)
FULL = "Context size has been exceeded."
NEUTRAL = {"logprobs", "seed", "top_p", "repeat_penalty", "repetition_penalty", "presence_penalty", "frequency_penalty"}


def google(status, message, *details):
    return Fail(
        status, body=json.dumps([{"error": {"code": status, "message": message, "details": details}}], indent=2)
    )


@pytest.mark.parametrize("status", [500, 400], ids=["llama.cpp", "LM Studio"])
@pytest.mark.parametrize("servers", [1, 2])
def test_a_shared_cache_that_overflows_lowers_concurrency_and_shortens_nothing(serve, labeller, label, status, servers):
    each = [
        serve(lambda call: Fail(status, FULL) if call.in_flight > 1 else None, latency=0.01) for _ in range(servers)
    ]
    run = labeller(each[0], "openai", mode="fused", concurrency=8, base_url=",".join(f"{one.url}/v1" for one in each))
    answers = label(run, *(Question(str(number), str(number), "¤" * 80) for number in range(60)))
    calls = [call for one in each for call in one.calls]
    assert [values(answer) for answer in answers.values()] == [LABELS] * 60
    assert 60 < len(calls) < 100
    assert all("¤" * 80 in call.prompt and call.body.keys() >= NEUTRAL for call in calls)


def test_a_prompt_that_fills_the_cache_by_itself_is_too_long(serve, labeller, label):
    server = serve(lambda call: Fail(400, FULL) if call.prompt.count("¤") > 400 else None)
    answers = label(labeller(server, "openai", mode="fused"), Question("0", "a", "¤" * 800), "¤" * 800, "b")
    assert (values(answers["0"]), values(answers["2"])) == (LABELS, LABELS)
    assert "too long" in answers["1"]["utile"].error


@pytest.mark.parametrize(
    "cut",
    [
        Fail(400, "Could not finish the message because max_tokens or model output limit was reached."),
        Say(WHOLE[:20], cut="model_length"),
    ],
    ids=["OpenAI", "Mistral"],
)
def test_an_answer_cut_in_another_way_is_asked_again_with_more_and_more_room(serve, labeller, label, cut):
    server = serve(lambda call: cut if call.body["max_tokens"] < 3000 else None)
    assert values(label(labeller(server, "openai", mode="fused", context_tokens=100_000), "a")["0"]) == LABELS
    assert [call.body["max_tokens"] for call in server.calls] == [512, 2048, 8192]


def test_openai_s_ban_on_log_probabilities_is_not_a_wrong_key(serve, labeller, label):
    ban = Fail(403, "You are not allowed to request logprobs from this model")
    server = serve(lambda call: ban if "logprobs" in call.body else None)
    assert values(label(labeller(server, "openai", concurrency=1), "a")["0"]) == LABELS
    assert len(server.calls) == 1 + 5
    assert NEUTRAL - server.calls[-1].body.keys() == {"logprobs"}


@pytest.mark.parametrize("message", ["Model unloaded.", "Something went wrong."])
@pytest.mark.parametrize("failures", [1, 2, 3])
def test_a_passing_400_costs_no_parameter_and_no_tweet(serve, labeller, label, message, failures):
    def script(call):
        return Fail(400, message) if call.number <= failures else {"utile": call.body.keys() >= NEUTRAL}

    answers = label(labeller(serve(script), "openai", mode="fused", concurrency=1), "a", "b")
    assert [values(answer) for answer in answers.values()] == [LABELS] * 2


def test_a_server_that_names_nothing_loses_only_what_it_rejects(serve, labeller, label):
    server = serve(lambda call: Fail(400, "Bad request") if "logprobs" in call.body else None)
    label(labeller(server, "openai", concurrency=1), "a")
    assert NEUTRAL - server.calls[-1].body.keys() == {"logprobs"}


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_gets_its_version_its_key_and_five_alternatives(serve, labeller, label, ending):
    limit = Fail(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    server = serve(lambda call: limit if call.body["top_logprobs"] > 5 else None)
    address = f"{server.url}{AZURE}{ending}?api-version=2025-01-01-preview"
    assert values(label(labeller(server, "openai", base_url=address, api_key="secret"), "a")["0"]) == LABELS
    last = server.calls[-1]
    assert last.path == f"{AZURE}/chat/completions?api-version=2025-01-01-preview"
    assert (last.headers["api-key"], last.body["logprobs"], last.body["top_logprobs"]) == ("secret", True, 5)


@pytest.mark.parametrize("query", ["key=secret", "api-version=2024-10-21&api-key=secret"])
def test_any_other_query_may_hold_a_key_and_is_refused(query):
    with pytest.raises(InputError, match="FREEMIND_API_KEY"):
        load_settings(base_url=f"http://127.0.0.1:1/v1?{query}")


def test_gemini_s_delay_is_honoured(serve, labeller, label):
    quota = google(429, "Quota " * 100, {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.2s"})
    server = serve(lambda call: quota if call.number == 1 else None)
    label(labeller(server, "openai", mode="fused"), "a")
    assert server.calls[1].at - server.calls[0].at >= 1.2


@pytest.mark.parametrize("message", ["Please pass a valid API key", "API key expired. Please renew the API key"])
def test_gemini_s_400_to_a_wrong_key_stops_at_once(serve, labeller, label, message):
    server = serve(lambda call: google(400, message))
    with pytest.raises(FreeMindError, match=rf"rejects the key \(HTTP 400: {message}\)"):
        label(labeller(server, "openai", mode="fused", api_key="secret"), "a")
    assert len(server.calls) == 1


def test_mistral_gets_a_top_p_of_one_and_none_of_the_fields_that_it_forbids(serve, labeller, label):
    known = {"model", "messages", "response_format", "stream", "max_tokens", "temperature", "top_p"}
    known |= {"presence_penalty", "frequency_penalty"}

    def script(call):
        if extra := sorted(call.body.keys() - known):
            faults = [{"type": "extra_forbidden", "loc": ["body", name], "msg": "Not permitted"} for name in extra]
            return Fail(422, body=json.dumps({"object": "error", "message": {"detail": faults}}))
        return None if call.body.get("top_p") == 1 else Fail(400, "top_p must be 1 when using greedy sampling.")

    server = serve(script)
    assert values(label(labeller(server, "openai"), "a")["0"]) == LABELS
    assert server.calls[-1].body.keys() == known
