"""The two wire formats: Ollama's native API and OpenAI's chat protocol."""

import json
from collections.abc import Mapping, Set
from typing import Any, NamedTuple, Protocol

from freemind_dagster.backends.chat import ChatRequest, Completion

# A model may come with penalties, which would steer it away from the values that the prompt has just listed.
_NO_PENALTY = {"repeat_penalty": 1.0, "presence_penalty": 0, "frequency_penalty": 0}
_NO_PENALTY_IN_VLLM = {"repetition_penalty": 1.0}
# Mistral refuses a temperature of 0 with the `top_p` that some of its models have by default.
_GREEDY = {"seed": 0, "top_p": 1}
_SAMPLING = (*_NO_PENALTY_IN_VLLM, *_NO_PENALTY, *_GREEDY)
# The first is read by llama.cpp, vLLM and SGLang; the second by OpenAI and Ollama's /v1; the third by Ollama.
THINKING = ("chat_template_kwargs", "reasoning_effort", "think")

# The parameters that a request can do without, least useful first.
OPTIONAL = (*_SAMPLING, *THINKING, "top_logprobs", "logprobs", "max_tokens", "temperature")
# What is tried without, in turn, when a server rejects a request and names nothing.
EXPENDABLE = (frozenset(_SAMPLING), frozenset(THINKING), frozenset({"logprobs"}))

_ALTERNATIVES, _ALTERNATIVES_ON_AZURE = 10, 5


class Options(NamedTuple):
    """What the settings add to every request."""

    context_tokens: int
    thinking: str
    fields: str | None

    def spares_thinking(self, request: ChatRequest) -> bool:
        """Told not to think, Ollama drops the schema for some models. By default, only a first try takes that risk."""
        return self.thinking == "off" or (self.thinking == "auto" and request.first_try)

    def added_to(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return _merged(body, json.loads(self.fields)) if self.fields else dict(body)


class Wire(Protocol):
    chat_path: str
    models_path: str
    address_hint: str

    def body(self, request: ChatRequest, options: Options, dropped: Set[str]) -> dict[str, Any]: ...

    def completion(self, reply: Any, request: ChatRequest) -> Completion:
        """Raises LookupError, TypeError or AttributeError on a reply of another shape."""

    def models(self, reply: Any) -> list[str]: ...


class Ollama:
    chat_path = "/api/chat"
    models_path = "/api/tags"
    address_hint = "For the ollama back end it has no path, as in http://127.0.0.1:11434."

    def body(self, request: ChatRequest, options: Options, dropped: Set[str]) -> dict[str, Any]:
        switched = "think" not in dropped and (options.thinking == "on" or options.spares_thinking(request))
        return {
            "model": request.model,
            "messages": request.messages,
            "format": request.schema,
            "stream": False,
            # Left to itself, Ollama makes room by dropping part of the prompt, and says nothing.
            "truncate": False,
            "shift": False,
            "options": {
                **_sampling(request, dropped, {}),
                "num_ctx": options.context_tokens,
                "num_predict": request.max_tokens,
            },
            **({"think": options.thinking == "on"} if switched else {}),
            **_logprobs(request, dropped),
        }

    def completion(self, reply: Any, request: ChatRequest) -> Completion:
        return Completion(
            model=_text(reply.get("model")) or request.model,
            content=_text(reply["message"].get("content")),
            reasoning=_reasoning(reply["message"]),
            cut=reply.get("done_reason") == "length" or reply.get("done") is False,
            tokens=reply.get("logprobs") or (),
            prompt_tokens=_count(reply.get("prompt_eval_count")),
            completion_tokens=_count(reply.get("eval_count")),
            working_seconds=_total(reply, "prompt_eval_duration", "eval_duration") / 1e9,
        )

    def models(self, reply: Any) -> list[str]:
        return [_text(model["name"]) for model in reply["models"] or ()]


class OpenAi:
    chat_path = "/chat/completions"
    models_path = "/models"
    address_hint = "For the openai back end it ends in /v1, as in http://127.0.0.1:8080/v1."

    def body(self, request: ChatRequest, options: Options, dropped: Set[str]) -> dict[str, Any]:
        switches: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": options.thinking == "on"}}
        if options.spares_thinking(request):
            switches["reasoning_effort"] = "none"
        return {
            "model": request.model,
            "messages": request.messages,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": request.schema},
            },
            "stream": False,
            "max_completion_tokens" if "max_tokens" in dropped else "max_tokens": request.max_tokens,
            **_sampling(request, dropped, _NO_PENALTY_IN_VLLM),
            **{name: value for name, value in switches.items() if name not in dropped},
            **_logprobs(request, dropped),
        }

    def completion(self, reply: Any, request: ChatRequest) -> Completion:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        return Completion(
            model=_text(reply.get("model")) or request.model,
            content=_text(choice["message"].get("content")),
            reasoning=_reasoning(choice["message"]),
            cut=choice.get("finish_reason") in ("length", "model_length"),  # the second is Mistral's
            tokens=(choice.get("logprobs") or {}).get("content") or (),
            prompt_tokens=_count(usage.get("prompt_tokens")),
            completion_tokens=_count(usage.get("completion_tokens")),
            working_seconds=_total(reply.get("timings"), "prompt_ms", "predicted_ms") / 1e3,  # llama.cpp's
        )

    def models(self, reply: Any) -> list[str]:
        return [_text(model["id"]) for model in reply["data"] or ()]


WIRES: dict[str, Wire] = {"ollama": Ollama(), "openai": OpenAi()}


def _merged(body: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """As a JSON merge patch does: objects are joined, and null takes a field out."""
    merged = dict(body)
    for name, value in fields.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = _merged(merged[name], value)
        else:
            merged[name] = value
    return merged


def _sampling(request: ChatRequest, dropped: Set[str], own: Mapping[str, float]) -> dict[str, float]:
    wanted = {"temperature": request.temperature, **_NO_PENALTY, **own, **({} if request.temperature else _GREEDY)}
    return {name: value for name, value in wanted.items() if name not in dropped}


def _logprobs(request: ChatRequest, dropped: Set[str]) -> dict[str, Any]:
    if not request.logprobs or "logprobs" in dropped:
        return {}
    return {"logprobs": True, "top_logprobs": _ALTERNATIVES_ON_AZURE if "top_logprobs" in dropped else _ALTERNATIVES}


def _reasoning(message: Any) -> str:
    return _text(message.get("reasoning_content") or message.get("reasoning") or message.get("thinking"))


def _text(value: Any) -> str:
    if isinstance(value, list):  # content in parts
        value = "".join(_text(part.get("text")) for part in value)
    # JSON can carry half of a surrogate pair, which no database stores.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _total(fields: Any, *names: str) -> float:
    values = [fields.get(name) for name in names] if isinstance(fields, dict) else []
    return float(sum(value for value in values if isinstance(value, int | float)))


def _count(value: Any) -> int:
    return value if isinstance(value, int) else 0
