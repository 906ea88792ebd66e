import json
import threading

import pytest

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import FIRST_LABELS
from tests.support.model_server import LABELS, Fail, HangUp, Say, closed_url, values, wait

pytestmark = pytest.mark.slow

KEY = "sk-a-very-secret-key"


def stored(journal):
    with journal.connect() as db:
        return [" ".join(map(str, row)) for row in db.execute("SELECT * FROM answers")]


def test_an_invalid_answer_is_asked_again_with_the_error(serve, labeller, label, backend):
    server = serve(lambda call: None if call.is_retry else {"sentiment": "colere"})
    assert values(label(labeller(server, backend), "a")["0"]) == LABELS
    [retry] = [call for call in server.calls if call.is_retry]
    said, correction = retry.body["messages"][-2:]
    assert said["content"] == '{"ton": "colere"}'
    assert "« ton » n'est pas permise" in correction["content"]
    assert '"furieux"' in correction["content"]


@pytest.mark.parametrize(
    ("raw", "error"),
    [
        ("Je ne sais pas.", "not a JSON object"),
        ("", "not a JSON object"),
        ('{"score_gravite": 5', "not a JSON object"),
        ('<think>{"score_gravite": 5}', "not a JSON object"),
        ('{"score": 5}', "has no score_gravite"),
        *(
            (f'{{"score_gravite": {bad}}}', "allowed values")
            for bad in ("11", '"11"', '"5 ou 6"', "true", "4.5", "null", "NaN")
        ),
    ],
)
def test_after_two_retries_it_is_invalid_and_keeps_the_raw_answer(serve, labeller, label, raw, error):
    server = serve(lambda call: Say(raw) if call.labels == ("score_gravite",) else None)
    answer = label(labeller(server), "a")["0"]["score_gravite"]
    assert (answer.value, answer.raw) == (None, raw)
    assert error in answer.error
    assert len({call.prompt for call in server.calls}) == len(server.calls) == 4 + 3


@pytest.mark.parametrize("raw", ["\ud83d", '{"a":' * 5000, '{"utile": ' + "9" * 5000 + "}"], ids=range(3))
def test_an_absurd_answer_is_merely_invalid(serve, labeller, label, raw):
    answer = label(labeller(serve(lambda call: Say(raw)), mode="fused"), "a")["0"]["utile"]
    assert answer.error
    assert 0 < len(answer.raw.encode()) <= 2000


def test_one_bad_label_does_not_void_the_others(serve, labeller, label):
    server = serve(lambda call: Say("non") if call.is_retry else {"sentiment": "colere"})
    assert values(label(labeller(server, mode="fused"), "a")["0"]) == LABELS | {"sentiment": None}
    assert len(server.calls) == 3


def test_a_bad_score_is_not_worth_a_retry_when_the_tweet_is_not_useful(serve, labeller, label):
    server = serve(lambda call: {"utile": False, "score_gravite": None})
    answer = label(labeller(server, mode="fused"), "a")["0"]["score_gravite"]
    assert (answer.value, answer.error, len(server.calls)) == (None, None, 1)


@pytest.mark.parametrize(
    "failure",
    [
        *(Fail(status) for status in (408, 429, 500, 502, 503, 504)),
        HangUp(),
        Fail(200, body='{"model": "scri'),
        Fail(200, body='{"choices": []}'),
        Fail(200, "runner crashed"),
    ],
)
def test_a_passing_failure_is_retried_and_costs_no_attempt(serve, labeller, label, backend, failure):
    server = serve(lambda call: failure if call.number <= 4 else None)
    run = labeller(server, backend, mode="fused")
    assert values(label(run, "a")["0"]) == LABELS
    assert len({call.prompt for call in server.calls}) == run.usage()["requests"] == 1


def test_a_time_out_is_retried(serve, labeller, label):
    server = serve(lambda call: wait(server.closing) if call.number == 1 else None)
    assert values(label(labeller(server, mode="fused", timeout=0.3), "a")["0"]) == LABELS
    assert len(server.calls) >= 2


def test_patience_outlasts_any_number_of_tries(serve, labeller, label, monkeypatch):
    monkeypatch.setattr("freemind_dagster.backends.server._LONGEST_PAUSE", 0.002)
    server = serve(lambda call: HangUp() if call.number <= 50 else None)
    assert values(label(labeller(server, mode="fused", patience=3600), "a")["0"]) == LABELS


def test_a_stand_in_key_does_not_garble_the_server_s_message(serve, labeller, label):
    server = serve(lambda call: Fail(400, "key x: the input length exceeds the context length"))
    error = label(labeller(server, mode="fused", api_key="x"), "a")["0"]["utile"].error
    assert "too long for the model (HTTP 400: key [key]: the input length exceeds the context length)" in error


def test_a_server_that_restarts_is_waited_for(serve, labeller, label):
    first = serve(lambda call: first.stop() if call.number == 3 else None)
    restart = threading.Thread(target=lambda: (first.closing.wait(), serve(port=first.port)))
    restart.start()
    assert values(label(labeller(first, concurrency=1), "a")["0"]) == LABELS
    restart.join()


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (Fail(401, f"Incorrect API key provided: {KEY}"), "rejects the key.*Set FREEMIND_API_KEY"),
        (Fail(403, "Forbidden"), "rejects the key"),
        (Fail(400, "Model unloaded."), "keeps failing.*Model unloaded"),
        (Fail(500, "Context size has been exceeded."), "no room in its context.*--concurrency"),
        (Fail(404, "model 'scripted' not found"), "no model named scripted.*--model"),
        (Fail(400, "Invalid model name passed in"), "no model named scripted"),
        (Fail(400, "response_format is not supported"), "refuses the requests.*response_format.*JSON schema"),
        (Fail(500, "model requires more system memory\x1b[2J"), "keeps failing.*more system memory.*restart"),
        (Fail(503), "stays unavailable.*--patience"),
        (Fail(429, headers={"Retry-After": "3600"}), "asks to wait 3600 s"),
        (Fail(200, body="<html>Welcome</html>"), "doesn't speak this protocol.*--base-url"),
        (HangUp(), "can't be reached"),
    ],
)
def test_a_lasting_failure_stops_the_run_with_cause_and_fix(serve, labeller, label, journal, backend, failure, message):
    server = serve(lambda call: failure)
    with pytest.raises(FreeMindError, match=message) as error:
        label(labeller(server, backend, api_key=KEY, patience=0.3), *map(str, range(50)))
    assert server.url in str(error.value)
    assert KEY not in str(error.value)
    assert str(error.value).isprintable()
    assert stored(journal) == []


def test_a_wrong_key_is_not_retried(serve, labeller, label):
    server = serve(lambda call: Fail(401))
    with pytest.raises(FreeMindError, match="wants a key"):
        label(labeller(server, concurrency=2), *map(str, range(50)))
    assert len(server.calls) <= 2


def test_nothing_listening_says_how_to_start_the_server(serve, labeller, label):
    with pytest.raises(FreeMindError, match=r"can't be reached.*ollama serve"):
        label(labeller(serve(), base_url=closed_url(), patience=0.1), "a")


def test_an_address_without_v1_is_explained(serve, labeller, label):
    server = serve()
    with pytest.raises(FreeMindError, match="ends in /v1"):
        label(labeller(server, "openai", base_url=server.url), "a")


def test_a_frozen_server_stops_the_run_long_before_the_time_out(serve, labeller, label):
    server = serve(lambda call: wait(server.closing))
    server.frozen = True
    with pytest.raises(FreeMindError, match="answers nothing"):
        label(labeller(server, patience=0.1, timeout=60), "a")


def test_a_slow_server_that_is_alive_is_waited_for(serve, labeller, label):
    server = serve(latency=2.6)
    assert values(label(labeller(server, mode="fused", patience=0.1), "a")["0"]) == LABELS


def test_a_server_that_is_always_too_slow_names_the_time_out(serve, labeller, label):
    with pytest.raises(FreeMindError, match=r"too slow.*--timeout"):
        label(labeller(serve(latency=60), timeout=0.1, patience=0.1), "a")


def test_a_tweet_that_the_server_refuses_fails_alone(serve, labeller, label):
    server = serve(lambda call: Fail(400, "content filter") if "§" in call.prompt else None)
    answers = label(labeller(server, mode="fused", concurrency=1), "§", "b")
    assert "content filter" in answers["0"]["utile"].error
    assert values(answers["1"]) == LABELS
    assert server.calls[-1].body["logprobs"]


@pytest.mark.parametrize("servers", [1, 2])
@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        *((Fail(status, "blocked"), f"HTTP {status}: blocked") for status in (500, 502, 504, 403, 451)),
        (Fail(200, body="<html>Blocked</html>"), "Blocked"),
        (HangUp(), "disconnected"),
        (None, "no answer in 2 s"),
    ],
    ids=["500", "502", "504", "403", "451", "page", "drop", "hang"],
)
def test_a_tweet_that_the_server_fails_on_waits_one_run_then_fails_alone(
    serve, labeller, label, failure, cause, servers
):
    def script(call):
        return (failure or wait(each[0].closing)) if "§" in call.prompt else None

    each = [serve(script) for _ in range(servers)]
    settings = {"mode": "fused", "base_url": ",".join(one.url for one in each), "timeout": 60 if failure else 2}
    questions, done = [Question("77", "§"), Question("78", "b")], []
    with pytest.raises(FreeMindError, match=f"No labels for tweet 77.*{cause}.*run again"):
        done.extend(question.id for question, _ in labeller(each[0], **settings).answer(questions, FIRST_LABELS))
    assert done == ["78"]
    assert cause in label(labeller(each[0], **settings), *questions)["77"]["utile"].error


@pytest.mark.parametrize("failure", [Fail(502), Fail(503)], ids=["502", "503"])
def test_two_runs_settle_any_number_of_such_tweets_for_all_five_agents(serve, labeller, label, failure):
    server = serve(lambda call: failure if "§" in call.prompt else None)
    tweets = [f"{number} {'§' * (number % 3 == 2)}" for number in range(36 if failure.status == 502 else 3)]
    with pytest.raises(FreeMindError, match="No labels for tweet 2"):
        label(labeller(server, patience=0.3), *tweets)
    answers = label(labeller(server, patience=0.3), *tweets)
    expected = [dict.fromkeys(LABELS) if "§" in tweet else LABELS for tweet in tweets]
    assert [values(answers[str(number)]) for number in range(len(tweets))] == expected


def test_a_server_too_slow_for_any_real_prompt_blames_no_tweet(serve, labeller, label, journal):
    server = serve(lambda call: wait(server.closing) if len(call.prompt) > 100 else None)
    with pytest.raises(FreeMindError, match="too slow"):
        label(labeller(server, mode="fused", timeout=0.3, patience=0.1), "a")
    assert stored(journal) == []


def test_the_journal_holds_no_tweet_no_prompt_and_no_key(serve, labeller, label, journal):
    server = serve(lambda call: Say(json.dumps(call.headers)) if call.labels == ("sentiment",) else None)
    label(labeller(server, api_key=KEY), Question("0", "ma fibre", "mon voisin"))
    rows = stored(journal)
    assert len(rows) == 7
    assert not [text for text in (KEY, "ma fibre", "mon voisin", "Réponds", "ponds") if text in "".join(rows)]
