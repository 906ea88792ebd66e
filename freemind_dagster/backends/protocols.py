"""The two wire formats: Ollama's native API and OpenAI's chat protocol."""

from collections.abc import Mapping, Set
from typing import Any, Protocol

from freemind_dagster.backends.chat import ChatRequest, Completion

# A model may come with penalties, which would steer it away from the values that the prompt has just listed.
_NO_PENALTY = {"repeat_penalty": 1.0, "presence_penalty": 0, "frequency_penalty": 0}
_NO_PENALTY_IN_VLLM = {"repetition_penalty": 1.0}
# Mistral refuses a temperature of 0 with the `top_p` that some of its models have by default.
_GREEDY = {"seed": 0, "top_p": 1}
_SAMPLING = (*_NO_PENALTY_IN_VLLM, *_NO_PENALTY, *_GREEDY)

# The parameters that a request can do without, least useful first.
OPTIONAL = (*_SAMPLING, "top_logprobs", "logprobs", "max_tokens", "temperature")
# What is tried without, in turn, when a server rejects a request and names nothing.
EXPENDABLE = (frozenset(_SAMPLING), frozenset({"logprobs"}))

_ALTERNATIVES, _ALTERNATIVES_ON_AZURE = 10, 5


class Wire(Protocol):
    chat_path: str
    models_path: str
    address_hint: str

    def body(self, request: ChatRequest, context_tokens: int, dropped: Set[str]) -> dict[str, Any]: ...

    def completion(self, reply: Any, request: ChatRequest) -> Completion:
        """Raises LookupError, TypeError or AttributeError on a reply of another shape."""

    def models(self, reply: Any) -> list[str]: ...


class Ollama:
    chat_path = "/api/chat"
    models_path = "/api/tags"
    address_hint = "For the ollama back end it has no path, as in http://127.0.0.1:11434."

    def body(self, request: ChatRequest, context_tokens: int, dropped: Set[str]) -> dict[str, Any]:
        # `think` is left out: with some models, turning it off turns `format` off too.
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
                "num_ctx": context_tokens,
                "num_predict": request.max_tokens,
            },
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
        )

    def models(self, reply: Any) -> list[str]:
        return [_text(model["name"]) for model in reply["models"] or ()]


class OpenAi:
    chat_path = "/chat/completions"
    models_path = "/models"
    address_hint = "For the openai back end it ends in /v1, as in http://127.0.0.1:8080/v1."

    def body(self, request: ChatRequest, context_tokens: int, dropped: Set[str]) -> dict[str, Any]:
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
        )

    def models(self, reply: Any) -> list[str]:
        return [_text(model["id"]) for model in reply["data"] or ()]


WIRES: dict[str, Wire] = {"ollama": Ollama(), "openai": OpenAi()}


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


def _count(value: Any) -> int:
    return value if isinstance(value, int) else 0
