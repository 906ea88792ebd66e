import json
import re
import sys

import pytest

from freemind_dagster.cli.main import main
from tests.support.model_server import Fail, Say, closed_url

pytestmark = pytest.mark.slow


@pytest.fixture
def freemind(home, monkeypatch, capsys):
    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["freemind", *map(str, arguments), "--home", str(home)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return out + err if code else out

    return run


def test_doctor_tries_every_agent_and_stores_nothing(freemind, serve, home, backend):
    server = serve(lambda call: {"utile": False}, models=["scripted:latest", "other"])
    report = freemind("doctor", *server.flags(backend))
    assert "has scripted:latest, other" in report
    assert "sentiment=negatif, type_probleme=panne, score_gravite=5" in report
    assert re.findall(r"warn +(\w+)", report) == ["Trial", "Confidence"]
    assert len(server.calls) == 5
    assert not home.exists()


def test_doctor_recognises_ollama_behind_v1_and_names_the_native_back_end(freemind, serve):
    server = serve()
    server.is_ollama = True
    assert f"use --backend ollama --base-url {server.url}\n" in freemind("doctor", *server.flags("openai"))
    assert "this is Ollama" not in freemind("doctor", *server.flags("ollama"))


def test_doctor_lists_the_models_when_the_name_is_wrong(freemind, serve):
    server = serve(lambda call: Fail(404, "model 'scripted' not found"), models=["mistral:7b"])
    report = freemind("doctor", *server.flags(), code=1)
    assert "has mistral:7b" in report
    assert "ollama pull scripted" in report


def test_doctor_fails_on_a_dead_server_a_wrong_key_or_a_model_that_gives_no_json(freemind, serve):
    server = serve(lambda call: Fail(401))
    assert "can't be reached" in freemind("doctor", *server.flags(), "--base-url", closed_url(), code=1)
    assert "FREEMIND_API_KEY" in freemind("doctor", *server.flags(), code=1)
    server.script = lambda call: Say("Bonjour !")
    assert re.search("no valid utile.*Bonjour !", freemind("doctor", *server.flags(), code=1))


def test_doctor_warns_of_a_context_too_small_for_the_prompts(freemind, serve):
    assert "raise --context-tokens" in freemind("doctor", *serve().flags(), "--mode=fused", "--context-tokens=1024")


def test_doctor_needs_no_server_for_the_built_in_labeller_but_a_home_it_can_write(freemind, home):
    assert "no effect without --backend" in freemind("doctor", "--model=llama3.2:3b")
    home.write_text("a file")
    assert "--home" in freemind("doctor", code=2)


@pytest.mark.parametrize(("mode", "least", "most", "spared"), [("agents", 12, 15, 5), ("fused", 3, 3, 1)])
def test_plan_counts_a_file_without_storing_or_asking(freemind, serve, export, home, mode, least, most, spared):
    server, file = serve(), export(["a", "b", "b", "c", "trop tard"], per_day=2)
    plan = json.loads(freemind("plan", file, *server.flags(), "--mode", mode, "--to=2024-03-02", "--json"))
    assert (plan["days"], plan["labelled"], plan["seconds"]) == (2, 4, None)
    assert (plan["requests_at_least"], plan["requests"], plan["cache_hits"]) == (least, most, spared)
    assert plan["prompt_tokens"] > plan["completion_tokens"] > 0
    assert not server.calls
    assert not home.exists()


def test_plan_uses_the_answers_the_token_counts_and_the_pace_in_the_journal(
    freemind, serve, export, home, labeller, label, journal
):
    server = serve(latency=0.05)
    run = labeller(server, mode="fused", concurrency=1)
    label(run, "a")
    (home / "state").mkdir(parents=True)
    journal.path.rename(home / "state" / "journal.sqlite")
    (home / "inbox").mkdir()
    export(["a", "b", "c"]).rename(home / "inbox" / "export.csv")
    plan = json.loads(freemind("plan", *server.flags(), "--mode=fused", "--json"))
    assert (plan["requests"], plan["cache_hits"]) == (2, 1)
    assert plan["prompt_tokens"] == 2 * run.usage()["prompt_tokens"]
    assert plan["seconds"] == pytest.approx(2 * run.usage()["latency_p50_ms"] / 1000, abs=0.001)
    assert {file.name for file in home.rglob("*") if file.is_file()} == {"export.csv", "journal.sqlite"}


def test_plan_says_in_words_what_it_cannot_know(freemind, serve, export):
    report = freemind("plan", export(["a", "b"]), *serve().flags())
    assert "10 at most, 8 at least" in report
    assert "10 s if the server answers one request a second" in report


def test_plan_needs_no_request_for_the_built_in_labeller(freemind, export):
    assert "Nothing has been imported" in freemind("plan", code=2)
    plan = json.loads(freemind("plan", export(["a", "b"]), "--json"))
    assert (plan["labelled"], plan["requests"]) == (2, 0)
