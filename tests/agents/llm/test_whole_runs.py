"""The real `freemind run`, in its own process."""

import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pytest

from tests.support.model_server import MODEL, wait

pytestmark = pytest.mark.slow

KEY = "sk-a-very-secret-key"


@pytest.fixture
def start(home, tmp_path, monkeypatch):
    monkeypatch.setenv("FREEMIND_API_KEY", KEY)
    with ExitStack() as stack:

        def launch(*arguments):
            command = [Path(sys.executable).with_name("freemind"), *arguments, "--home", home]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield launch


def finish(process, code=0):
    out, err = process.communicate(timeout=600)
    assert process.returncode == code, err
    assert "Traceback" not in err
    assert KEY not in out + err
    return err if code else out


def query(home, sql):
    with duckdb.connect(home / "freemind.duckdb", read_only=True) as db:
        return db.execute(sql).fetchall()


def texts(count):
    return [f"@free panne numéro {number}." for number in range(count)]


def test_killed_then_interrupted_a_run_repeats_no_more_than_was_in_flight(serve, start, export, home):
    def script(call):
        if call.number == 400:
            process.kill()
        if call.number == 700:
            process.send_signal(signal.SIGINT)
        if call.number >= 700 and interrupted:
            wait(server.closing)  # Ctrl-C must not wait for these

    def repeats():
        return len(server.calls) - len({call.prompt for call in server.calls})

    server, interrupted = serve(script, latency=0.005), True
    run = ["run", export(texts(200)), *server.flags(), "--concurrency=8"]
    process = start(*run)
    finish(process, -signal.SIGKILL)

    process = start(*run)
    assert "Interrupted" in finish(process, 1)
    after_the_kill, interrupted = repeats(), False
    assert after_the_kill <= 8

    finish(start(*run))
    assert repeats() - after_the_kill <= 8
    assert len(server.calls) - repeats() == 1000
    assert query(home, "SELECT count(*), min(score_gravite), max(llm_model) FROM tweets_enriched") == [(200, 5, MODEL)]
    assert query(home, "SELECT status FROM runs ORDER BY started_at") == [("killed",), ("unpublished",), ("published",)]
    assert not [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_after_the_server_dies_the_finished_days_can_be_published_without_it(serve, start, export, home):
    server = serve(lambda call: server.stop() if call.number == 26 else None)
    flags = [*server.flags("openai"), "--mode=fused", "--concurrency=1", "--patience=1"]
    error = finish(start("run", export(texts(40)), *flags), 1)
    assert f"{server.url}/v1 can't be reached" in error

    finish(start("run", *flags, "--to", "2024-03-02"))
    assert query(home, "SELECT checker_status, count(*) FROM tweets_enriched GROUP BY ALL") == [("ok", 20)]
    assert json.loads(finish(start("plan", *flags, "--json")))["requests"] == 15


def test_relabelling_after_an_edit_asks_one_agent_as_planned(serve, start, export, home, edited_prompts):
    def script(call):
        edited = "Nuance" in call.prompt
        if "numéro 1." in call.prompt and edited:
            return {"sentiment": "mecontent"}
        return {"sentiment": "colere"} if "numéro 2." in call.prompt and not edited else None

    server = serve(script)
    finish(start("run", export(texts(6), per_day=2), *server.flags()))
    [(status, trace)] = query(home, "SELECT checker_status, a2a_trace FROM tweets_enriched WHERE sentiment IS NULL")
    assert status == "fail"
    assert "INVALID_OUTPUT" in trace
    assert "colere" in trace

    server.calls.clear()
    flags = [*server.flags(), "--prompts", edited_prompts(lambda file: file["agents"]["A3"].append("Nuance."))]
    plan = json.loads(finish(start("plan", *flags, "--relabel", "--json")))
    assert (plan["requests_at_least"], plan["requests"], plan["seconds"] > 0) == (6, 12, True)
    finish(start("run", *flags, "--relabel"))
    assert Counter(call.labels for call in server.calls) == {("sentiment",): 6, ("score_gravite",): 2}
    sentiments = query(home, "SELECT sentiment, count(*) FROM tweets_enriched GROUP BY ALL ORDER BY ALL")
    assert sentiments == [("mecontent", 1), ("negatif", 5)]
    runs = query(home, "SELECT requests, cache_hits, prompt_version FROM runs ORDER BY started_at")
    assert runs == [(32, 0, "freemind_prompts_v0.3"), (8, 22, "freemind_prompts_v0.3")]


def test_a_real_ollama_labels_an_export(ollama, start, export, home):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in ollama("ollama").items()]
    finish(start("run", export(texts(3)), *flags, "--mode=fused", "--concurrency=1"))
    labelled = "SELECT count(utile), count(sentiment), count(confidence), min(llm_model) FROM tweets_enriched"
    assert query(home, labelled) == [(3, 3, 3, ollama("ollama")["model"])]
