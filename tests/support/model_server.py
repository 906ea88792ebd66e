"""A model server on loopback that speaks both protocols and answers from a script.

with ScriptedServer(lambda call: {"utile": False} if "concours" in call.prompt else None) as server:
    settings = Settings(**server.settings("openai"))
"""

import json
import math
import socket
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from freemind_dagster.agents.prompting.prompts import load_prompts

MODEL = "scripted"
LABELS = {"utile": True, "categorie": "probleme", "sentiment": "negatif", "type_probleme": "panne", "score_gravite": 5}
AZURE = "/openai/deployments/scripted"
_CHAT_PATHS = {"/api/chat": "ollama", "/v1/chat/completions": "openai", f"{AZURE}/chat/completions": "openai"}
_TERMS = {term.key: term for term in load_prompts().terms.values()}


@dataclass
class Call:
    """One chat request, as the server received it."""

    backend: str
    body: dict
    headers: dict
    path: str
    number: int
    """Counted from 1."""
    in_flight: int
    """On arrival, itself included."""
    at: float = field(default_factory=time.monotonic)

    @property
    def schema(self):
        return (
            self.body["format"] if self.backend == "ollama" else self.body["response_format"]["json_schema"]["schema"]
        )

    @property
    def labels(self):
        return tuple(_TERMS[key].label if key in _TERMS else key for key in self.schema["properties"])

    def spelt(self, labels):
        """Those that the schema asks for, in its words."""
        answer = {}
        for (key, form), label in zip(self.schema["properties"].items(), self.labels, strict=True):
            if label in labels:
                value = labels[label]
                is_reworded = key in _TERMS and isinstance(value, str) and value not in form.get("enum", [value])
                answer[key] = _TERMS[key].word_for.get(value, value) if is_reworded else value
        return answer

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def is_retry(self):
        return any(message["role"] == "assistant" for message in self.body["messages"])


@dataclass
class Say:
    """A completion with exactly this text."""

    content: str | None
    cut: bool | str = False
    """A text is the reason that the server gives."""
    reasoning: str | None = None
    tokens: list | None = None
    model: str | None = None
    prompt_tokens: int | None = None
    working_seconds: float | None = None
    """Set by the server: how long a slot had the request."""


@dataclass
class Fail:
    """An error in the protocol's own form, or any other reply when `body` is given."""

    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    body: str | None = None


class HangUp:
    """The connection is closed with no reply."""


def token(text, probability=1.0, others=None):
    """One token of an answer, with the probabilities of the others that the model weighed."""
    alternatives = [{"token": t, "logprob": math.log(p)} for t, p in {text: probability, **(others or {})}.items()]
    return {**alternatives[0], "top_logprobs": alternatives}


def wait(event):
    """For a script: the usual labels, once an event is set or a barrier is passed."""
    event.wait()


def values(answers):
    return {name: answer.value for name, answer in answers.items()}


def closed_url():
    """A loopback address where nothing listens any more."""
    with ScriptedServer() as server:
        return server.url


class ScriptedServer:
    """`script(call)` runs in the request's thread, so it may wait. It returns `Say`, `Fail`, `HangUp()`, or the
    labels that differ from `LABELS` (None for none), of which those that the request's schema names are sent.

    Each request takes `latency` seconds in one of `slots` slots; the others queue.
    """

    def __init__(self, script=None, *, latency=0.0, slots=None, models=(MODEL,), port=0):
        self.script = script or (lambda call: None)
        self.latency = latency
        self.models = models
        self.calls = []
        self.in_flight = 0
        self.busy_seconds = 0.0
        self.last_answer_at = None
        self.is_ollama = False
        """When set, it gives its version as Ollama does."""
        self.gives_timings = False
        """When set, it says how long it worked, as Ollama and llama.cpp do."""
        self.frozen = False
        """When set, not even the list of models is answered."""
        self.closing = threading.Event()
        """A script that never answers waits on this."""
        self._slots = threading.Semaphore(slots) if slots else nullcontext()
        self._changed = threading.Condition()
        self._connections = set()
        self._http = _Http(("127.0.0.1", port), _Handler)
        self._http.scripted = self
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Dies as a process does: open connections break too."""
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.closing.set()

    def settings(self, backend="ollama"):
        return {"backend": backend, "base_url": self.url + ("/v1" if backend == "openai" else ""), "model": MODEL}

    def flags(self, backend="ollama"):
        return [f"--{name.replace('_', '-')}={value}" for name, value in self.settings(backend).items()]

    def wait_for_calls(self, count, timeout=60):
        with self._changed:
            arrived = self._changed.wait_for(lambda: len(self.calls) >= count, timeout)
        assert arrived, f"only {len(self.calls)} of {count} requests came"

    @property
    def peak(self):
        return max(call.in_flight for call in self.calls)

    def _answer(self, backend, body, headers, path):
        with self._changed:
            self.in_flight += 1
            call = Call(backend, body, headers, path, len(self.calls) + 1, self.in_flight)
            self.calls.append(call)
            self._changed.notify_all()
        busy = 0.0
        try:
            with self._slots:
                started = time.monotonic()
                reply = self.script(call)
                if self.latency and not isinstance(reply, Fail):
                    self.closing.wait(self.latency)
                busy = time.monotonic() - started
        finally:
            with self._changed:
                self.in_flight -= 1
                self.busy_seconds += busy
                self.last_answer_at = time.monotonic()
        if reply is None or isinstance(reply, dict):
            reply = Say(json.dumps(call.spelt(LABELS | (reply or {})), ensure_ascii=False))
        return call, replace(reply, working_seconds=busy) if isinstance(reply, Say) and self.gives_timings else reply


class _Http(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.scripted._connections.add(self.connection)
        with suppress(ConnectionError):  # clients are killed on purpose
            super().handle()
        self.server.scripted._connections.discard(self.connection)

    def do_GET(self):
        scripted = self.server.scripted
        if scripted.frozen:
            scripted.closing.wait()
        if self.path == "/api/tags":
            self._send(200, json.dumps({"models": [{"name": name} for name in scripted.models]}))
        elif self.path == "/v1/models":
            self._send(200, json.dumps({"data": [{"id": name} for name in scripted.models]}))
        elif self.path == "/api/version" and scripted.is_ollama:
            self._send(200, json.dumps({"version": "0.24.0"}))
        else:
            self._send(404, "404 page not found")

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionError
        if not (backend := _CHAT_PATHS.get(self.path.partition("?")[0])):
            return self._send(404, "404 page not found")
        call, reply = self.server.scripted._answer(backend, json.loads(content), dict(self.headers), self.path)
        if isinstance(reply, HangUp):
            raise ConnectionError
        if isinstance(reply, Fail):
            error = reply.message if call.backend == "ollama" else {"message": reply.message}
            return self._send(reply.status, reply.body or json.dumps({"error": error}), reply.headers)
        return self._send(200, json.dumps(_completion(call, reply)))

    def _send(self, status, text, headers=None):
        body = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _completion(call, say):
    model, reason = say.model or call.body["model"], {True: "length", False: "stop"}.get(say.cut, say.cut)
    read, written = say.prompt_tokens or len(call.prompt) // 4, len(say.content or "") // 4
    tokens, seconds = say.tokens if call.body.get("logprobs") else None, say.working_seconds or 0
    if call.backend == "ollama":
        message = {"role": "assistant", "content": say.content, "thinking": say.reasoning}
        counts = {"prompt_eval_count": read, "eval_count": written, "eval_duration": int(seconds * 1e9)}
        return {"model": model, "message": message, "done": True, "done_reason": reason, "logprobs": tokens, **counts}
    message = {"role": "assistant", "content": say.content, "reasoning_content": say.reasoning}
    choice = {"message": message, "finish_reason": reason, "logprobs": tokens and {"content": tokens}}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"model": model, "choices": [choice], "usage": usage, "timings": {"predicted_ms": seconds * 1e3}}
