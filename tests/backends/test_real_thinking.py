"""The switch for thinking on two real servers. Run by `.ci/ollama pytest ...`.

The tiny model can't think, nor write the JSON unaided. Its template here opens a think block unless it is told not to.
"""

import json
import os
import subprocess

import httpx
import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from freemind_dagster.agents.prompting import outputs
from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.backends.chat import ChatRequest
from freemind_dagster.backends.server import Endpoint, ModelServer
from freemind_dagster.backends.usage import Usage
from freemind_dagster.settings import Settings
from tests.support.ports import free_port

pytestmark = pytest.mark.slow

TERM = Term.of("type_probleme", "sujet", {"resiliation": "résiliation"})
FOR_OLLAMA = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}"
    "{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n<think>{{ if not .Think }}</think>{{ end }}"
)
FOR_LLAMA = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n<think>"
    "{% if enable_thinking is false %}</think>{% endif %}{% endif %}"
)


@pytest.fixture(params=["Ollama", "Ollama's /v1", "llama.cpp"])
def thinker(request, ollama, tmp_path):
    if request.param != "llama.cpp":
        native = ollama("ollama")
        made = {"model": "thinker", "from": native["model"], "template": FOR_OLLAMA, "stream": False}
        httpx.post(f"{native['base_url']}/api/create", json=made, timeout=120, trust_env=False).raise_for_status()
        yield ollama("ollama" if request.param == "Ollama" else "openai") | {"model": "thinker"}
        return
    port, template = free_port(), tmp_path / "template.jinja"
    template.write_text(FOR_LLAMA)
    command = [os.environ["TEST_LLAMA_SERVER"], "-m", os.environ["TEST_LLAMA_MODEL"], "--offline", "-t", "1"]
    with subprocess.Popen([*command, "-c", "1024", "--port", str(port), "--chat-template-file", template]) as server:
        try:
            for attempt in Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.2), reraise=True):
                with attempt:
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).raise_for_status()
            yield {"backend": "openai", "base_url": f"http://127.0.0.1:{port}/v1", "model": "thinker"}
        finally:
            server.kill()


def test_it_thinks_unless_told_not_to_and_the_schema_then_still_holds(thinker):
    def ask(**settings):
        server = ModelServer(Endpoint.of(Settings(**thinker, **settings)), Usage())
        messages = [{"role": "user", "content": "Raconte ta journée."}]
        try:
            return server.complete(ChatRequest("thinker", messages, outputs.schema([TERM]), 32, first_try=True))
        finally:
            server.close()

    unswitched = dict.fromkeys(("think", "chat_template_kwargs", "reasoning_effort"))
    assert ask(request_fields=unswitched).reasoning
    assert ask(thinking="on").reasoning
    quick = ask()
    assert not quick.reasoning
    assert json.loads(quick.content)["sujet"] in TERM.words
