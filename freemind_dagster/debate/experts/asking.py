"""One request to one seat, and the entry that its answer makes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from freemind_dagster.agents.prompting import outputs
from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.faults import RefusedError, TooLongError
from freemind_dagster.backends.json_reply import find_object
from freemind_dagster.backends.server import Server
from freemind_dagster.debate import entries as e
from freemind_dagster.debate.entries import AnyEntry, SeatKey, Source, Task
from freemind_dagster.debate.experts import citations, prompts
from freemind_dagster.debate.experts.panel import Seat
from freemind_dagster.debate.measures import CRITERIA
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.rules.logician import gate

_ARGUMENT_CHARS, _QUOTE_CHARS, _MOST_CITATIONS = 500, 160, 2
# What is kept from a server that ignores those bounds.
_LEEWAY = 4
_MARKS = TypeAdapter(dict[str, Annotated[float, Field(strict=True, ge=0, le=1)]])


class BudgetSpent(FreeMindError):
    """No request is left."""


class Budget:
    """Requests that may still be sent, shared between threads and debates."""

    def __init__(self, requests: int) -> None:
        self.left = requests
        self._lock = threading.Lock()

    def take(self) -> None:
        with self._lock:
            if self.left <= 0:
                raise BudgetSpent("The budget of requests is spent. The next run goes on from here.")
            self.left -= 1


class _Unusable(Exception):
    """Its message is for the model, in French."""


@dataclass(frozen=True)
class Request:
    transcript: Transcript
    key: SeatKey
    task: Task
    seat: Seat
    server: Server
    brand: Brand = FREE

    def ask(self, answer_tokens: int, budget: Budget | None) -> AnyEntry:
        if self.transcript.failures(self.key, self.task):
            answer_tokens = max(answer_tokens, min(4 * answer_tokens, self.seat.endpoint.context_tokens // 4))
        for sources in prompts.selections(self.transcript.opened.sources):
            messages = prompts.messages(self.transcript, self.key, self.task, sources, self.brand)
            request = ChatRequest(
                self.seat.model, messages, self._schema(sources), answer_tokens, self.seat.temperature, logprobs=False
            )
            if budget:
                budget.take()
            try:
                return self._read(self.server.complete(request))
            except _Unusable as problem:
                return self._unusable(str(problem), answered=True)
            except RefusedError:
                return self._unusable("le serveur refuse cette requête", answered=False)
            except TooLongError:
                continue
        return self._unusable("la requête dépasse le contexte du modèle (voir context_tokens)", answered=False)

    def _unusable(self, problem: str, answered: bool) -> e.Unusable:
        return e.Unusable(seat=self.key, model=self.seat.model, task=self.task, problem=problem, answered=answered)

    def _schema(self, sources: Sequence[Source]) -> dict[str, Any]:
        if self.task == "scores":
            # As an enum, because servers don't enforce the bounds of a float.
            marks = _object({name: {"type": "number", "enum": [n / 10 for n in range(11)]} for name in CRITERIA})
            return _object(dict.fromkeys(prompts.to_score(self.transcript, self.key), marks))

        def bound(**limit: int) -> dict[str, int]:
            """Bounds keep a small model from rambling, but some servers of OpenAI's protocol refuse them."""
            return limit if self.seat.endpoint.backend == "ollama" else {}

        citation = {
            "source": {"type": "string", "enum": [source.ref for source in sources]},
            "extrait": {"type": "string", **bound(maxLength=_QUOTE_CHARS)},
        }
        speech = {
            "argument": {"type": "string", **bound(maxLength=_ARGUMENT_CHARS)},
            "citations": {"type": "array", "items": _object(citation), **bound(maxItems=_MOST_CITATIONS)},
        }
        labels = outputs.schema([Term.of(label) for label in LABELS])["properties"]
        return _object(speech if self.task == "clarification" else speech | labels)

    def _read(self, completion: Completion) -> AnyEntry:
        if completion.cut:
            raise _Unusable("elle est trop longue et a été coupée")
        found = find_object(completion, ("argument", *LABELS, *e.EXPERTS))
        if found is None:
            raise _Unusable("ce n'est pas un objet JSON")
        who: dict[str, Any] = {"seat": self.key, "model": self.seat.model}
        if self.task == "scores":
            others = prompts.to_score(self.transcript, self.key)
            return e.Scores(**who, given={other: _marks(other, found.get(other)) for other in others})
        speech = who | self._speech(found)
        if self.task == "clarification":
            if not speech["argument"]:
                raise _Unusable("« argument » est vide")
            return e.Clarification(**speech)
        labels: dict[Any, Any] = {label: Term.of(label).value_of(found.get(label)) for label in LABELS}
        if wrong := [label for label, value in labels.items() if value is None]:
            raise _Unusable(f"il faut une valeur permise par le guide pour {', '.join(wrong)}")
        if self.task == "verdict":
            return e.Judgement(**speech, labels=labels, ruling=gate(labels, self.transcript.opened.facts))
        return e.Statement(**speech, labels=labels, round=self.transcript.round)

    def _speech(self, found: dict[str, Any]) -> dict[str, Any]:
        argument = self._text(found.get("argument"), _ARGUMENT_CHARS)
        given = found.get("citations") or []
        if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
            raise _Unusable("« citations » doit être une liste d'objets avec « source » et « extrait »")
        claimed = [
            (self._text(each.get("source"), 10), self._text(each.get("extrait"), _QUOTE_CHARS))
            for each in given[: _MOST_CITATIONS * _LEEWAY]
        ]
        said = [speech.argument for speech in self.transcript.every(e.Speech)]
        said += [decision.note for decision in self.transcript.every(e.Decision) if decision.note]
        return {
            "argument": argument,
            "citations": citations.verify(claimed, argument, self.transcript.opened.sources, said),
        }

    def _text(self, value: object, bound: int) -> str:
        # JSON can carry half of a surrogate pair, which the journal can't store.
        text = value.encode(errors="replace").decode() if isinstance(value, str) else ""
        return self.server.redact(text).strip()[: bound * _LEEWAY]


def _object(properties: dict[Any, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _marks(expert: SeatKey, given: object) -> dict[str, float]:
    try:
        return _MARKS.validate_python({name: given[name] for name in CRITERIA} if isinstance(given, dict) else None)
    except (KeyError, ValidationError):
        raise _Unusable(f"il faut à {expert} une note de 0 à 1 pour {', '.join(CRITERIA)}") from None
