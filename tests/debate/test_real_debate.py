"""Run by `.ci/ollama pytest ...`. The model is tiny: this proves the protocol, never the verdict."""

import json
import os

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.skipif("TEST_OLLAMA_URL" not in os.environ, reason="needs a real Ollama: run pytest through .ci/ollama")
def test_a_real_server_holds_a_debate_to_a_checked_verdict(home):
    server = (
        "--backend=ollama",
        "--base-url",
        os.environ["TEST_OLLAMA_URL"],
        "--model",
        os.environ["TEST_OLLAMA_MODEL"],
    )
    outcome = home.cli("debate", 102, *server, "--debate-rounds=1", "--concurrency=1", "--timeout=900", "--json")
    print(outcome.err)
    debate = json.loads(outcome.out)
    kinds = [entry["type"] for entry in debate["entries"]]
    assert {"statement", "scores", "vote", "judgement", "verdict"} <= set(kinds), kinds
    assert debate["state"] == "waiting"
    queries = debate["entries"][kinds.index("verdict")]["ruling"]["queries"]
    assert [query["satisfied"] for query in queries] == [True] * 5
    assert home.tweets()["102"]["label_source"] == "model"
