"""Fixtures for the tests that talk to a scripted model server."""

import csv
import json
import os
from contextlib import ExitStack
from dataclasses import replace

import pytest

from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.prompts import BUILT_IN
from freemind_dagster.backends import server as server_module
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal.database import Journal
from tests.support.model_server import ScriptedServer


@pytest.fixture(params=["ollama", "openai"])
def backend(request):
    return request.param


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(ScriptedServer(*args, **options))


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal.sqlite")


@pytest.fixture
def labeller(journal, monkeypatch):
    """Each call is a new run on the same journal."""
    monkeypatch.setattr(server_module, "_FIRST_PAUSE", 0.002)

    def make(server, backend="ollama", retry_invalid=False, **settings):
        return LlmLabeller(Settings(**{**server.settings(backend), **settings}), journal, retry_invalid)

    return make


@pytest.fixture
def label():
    """Both steps of a run, as the pipeline takes them. Gives each tweet's five answers by its id."""

    def run(labeller, *tweets):
        questions = [Question(str(n), tweet) if isinstance(tweet, str) else tweet for n, tweet in enumerate(tweets)]
        answers = {question.id: dict(given) for question, given in labeller.answer(questions, FIRST_LABELS)}
        known = [replace(q, known={name: answer.value for name, answer in answers[q.id].items()}) for q in questions]
        for question, given in labeller.answer(known, ("score_gravite",)):
            answers[question.id].update(given)
        return answers

    return run


@pytest.fixture
def edited_prompts(tmp_path):
    def write(edit):
        content = json.loads(BUILT_IN.read_text(encoding="utf-8"))
        edit(content)
        path = tmp_path / "prompts.json"
        path.write_text(json.dumps(content), encoding="utf-8")
        return path

    return write


@pytest.fixture
def ollama():
    """The settings of the real server that `.ci/ollama` starts, for either back end."""
    if not (url := os.environ.get("TEST_OLLAMA_URL")):
        pytest.skip("needs a real Ollama: run pytest through .ci/ollama")
    paths = {"ollama": "", "openai": "/v1"}
    return lambda name: {"backend": name, "base_url": url + paths[name], "model": os.environ["TEST_OLLAMA_MODEL"]}


@pytest.fixture
def export(tmp_path):
    """Writes an export of these texts, `per_day` of them a day from 2024-03-01."""

    def write(texts, per_day=10):
        path = tmp_path / "export.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["id", "created_at", "full_text", "screen_name"])
            for number, text in enumerate(texts):
                rows.writerow([1000 + number, f"2024-03-{1 + number // per_day:02}T10:00:00Z", text, "client"])
        return path

    return write


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"
