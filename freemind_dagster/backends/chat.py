"""A chat request and its completion, whatever the protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Token(TypedDict):
    """One token of an answer, in the form that both protocols give it."""

    token: str
    logprob: float
    top_logprobs: NotRequired[list["Token"] | None]


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: str
    messages: Sequence[Message]
    schema: Mapping[str, Any]
    """The JSON schema that constrains the answer. The model never sees it."""
    max_tokens: int
    temperature: float = 0
    logprobs: bool = True
    control: Sequence[Message] = ({"role": "user", "content": "Réponds en JSON."},)
    """Harmless messages. If the server answers them and not the others, the fault lies with the others."""
    first_try: bool = False
    """Whether an answer that breaks the schema will be noticed, and asked for again."""


@dataclass(frozen=True, slots=True)
class Completion:
    model: str
    """As the server names it, which may not be the one that was asked for."""
    content: str
    reasoning: str
    cut: bool
    """Whether the length limit ended it."""
    tokens: Sequence[Token]
    """Empty when the server gives no log-probabilities."""
    prompt_tokens: int
    completion_tokens: int
    seconds: float = 0
    """Its share of the server's time: its latency, divided by the number of requests in flight."""
    working_seconds: float = 0
    """How long a slot had it, if the server says. The rest of its latency was spent in a queue."""
