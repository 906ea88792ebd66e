"""One agent's answer to one question: from the journal if it is there, else from the model, into the journal."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from freemind_dagster.agents.prompting import outputs
from freemind_dagster.agents.prompting.prompts import CONTEXT_FIELDS
from freemind_dagster.agents.prompting.team import SCORE, Agent
from freemind_dagster.agents.requesting.record import MOST_ATTEMPTS, Record
from freemind_dagster.backends.chat import ChatRequest, Completion, Message
from freemind_dagster.backends.faults import CrashedError, RefusedError, TooLongError
from freemind_dagster.backends.server import Server
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.labels import Label
from freemind_dagster.storage.journal.answers import AnswerStore

_RAW_CHARS = 2000
_QUOTED_CHARS = 400
_ROOM_AFTER_A_CUT = 4


@dataclass(frozen=True)
class Memory:
    """The journal, as one run sees it."""

    store: AnswerStore
    earlier: int
    """The last row that earlier runs wrote."""
    retry_invalid: bool
    context_tokens: int

    def recall(self, key: str) -> tuple[Record, str | None]:
        """Where the request stands, and the tweet for which this run paid for it, if it did."""
        stored = self.store.get(key)
        if stored is None:
            return Record(), None
        record = Record.from_json(stored.answer)
        if record.shortened_for not in (None, self.context_tokens):
            return Record(), None
        old = stored.id <= self.earlier
        if old and self.retry_invalid and record.settled and record.problems:
            return record.reopened(), None
        return record, None if old else stored.tweet_id


class Outcome(NamedTuple):
    answers: Mapping[Label, Answer]
    payer: str | None = None
    """The tweet for which this run paid for them, if it did."""
    fresh: bool = False
    """Whether they show how the server answers just now."""


@dataclass(frozen=True)
class Asker:
    server: Server
    memory: Memory
    answer_tokens: int
    with_examples: Callable[[Question], Question]
    _garbled: dict[str, str] = field(default_factory=dict)
    """The key and the tweet of each request to which the model gave an invalid answer."""

    def ask(self, agent: Agent, question: Question, key: str) -> Outcome:
        """From the journal, or else from the model.

        Raises `CrashedError` when the tweet must wait for the next run, and `FreeMindError` when all must.
        """
        record, payer = self.memory.recall(key)
        asked, crashed = not record.settled, False
        while not record.settled:
            payer = question.id
            try:
                self._learn(record, agent, self._complete(record, agent, self.with_examples(question)))
            except (TooLongError, RefusedError) as error:
                # It may be the server's bad day. If it happens again, the tweet must not block every run: nor must
                # it wait once more for A5, after the agents before it have given up.
                crashed = isinstance(error, CrashedError)
                if crashed and not record.crashed and None not in question.known.values():
                    self.memory.store.add(key, question.id, replace(record, crashed=True, cost=None).to_json())
                    raise
                _give_up(record, agent, str(error))
            else:
                if record.problems:
                    self._garbled[key] = question.id
            self.memory.store.add(key, question.id, record.to_json())
        answers = record.answers
        if agent.earlier:
            answers = {label: replace(answer, earlier=agent.earlier) for label, answer in answers.items()}
        return Outcome(answers, payer, fresh=asked and not crashed)

    def disown_garbage(self) -> None:
        """The server was at fault, so the next run asks again what it answered badly."""
        for key, tweet in list(self._garbled.items()):
            record, _ = self.memory.recall(key)
            if record.problems:
                self.memory.store.add(key, tweet, record.reopened().to_json())

    def _complete(self, record: Record, agent: Agent, question: Question) -> Completion:
        room = self.answer_tokens
        if "cut" in record.problems.values():
            room = max(room, min(room * _ROOM_AFTER_A_CUT**record.attempts, self.memory.context_tokens // 2))
        shorter = _shorter(question)
        while True:
            try:
                messages = [*agent.messages(question), *_feedback(record, agent)]
                request = ChatRequest(
                    agent.model, messages, agent.schema, room, control=agent.control, first_try=not record.attempts
                )
                completion = self.server.complete(request)
            except TooLongError:
                record.shortened_for = self.memory.context_tokens
                if (following := next(shorter, None)) is None:
                    raise
                question = following
            else:
                record.cost = {
                    "agent": agent.identity,
                    "prompt_chars": sum(len(message["content"]) for message in messages),
                    "prompt_tokens": completion.prompt_tokens,
                    "completion_tokens": completion.completion_tokens,
                    "seconds": round(completion.seconds, 4),
                }
                return completion

    def _learn(self, record: Record, agent: Agent, completion: Completion) -> None:
        """A label that was valid once is kept, whatever later attempts say."""
        valid = record.valid
        answers, problems = outputs.read(completion, [term for term in agent.terms if term.label not in valid])
        record.answers = valid | answers
        if problems:
            raw = self.server.redact(completion.content or completion.reasoning)[:_RAW_CHARS]
            for label, problem in problems.items():
                record.answers[label] = Answer(None, completion.model, error=outputs.error(label, problem), raw=raw)
        if "utile" in record.answers and record.answers["utile"].value is False:
            problems.pop(SCORE, None)  # nobody reads it
        record.problems = problems
        record.attempts += 1


def _give_up(record: Record, agent: Agent, error: str) -> None:
    for label in set(agent.labels) - set(record.valid):
        record.answers[label] = replace(record.answers.get(label, Answer(None, agent.model)), error=error)
        record.problems.setdefault(label, "missing")
    record.attempts, record.cost = MOST_ATTEMPTS, None


def _feedback(record: Record, agent: Agent) -> list[Message]:
    if not record.problems:
        return []
    raw = record.answers[next(iter(record.problems))].raw or ""
    return [
        # Some servers reject an empty message.
        {"role": "assistant", "content": raw[:_QUOTED_CHARS].strip() or "…"},
        {"role": "user", "content": outputs.correction(record.problems, record.attempts + 1, agent.terms)},
    ]


def _shorter(question: Question) -> Iterator[Question]:
    """The question without its examples, then with less and less context, then none. `full_text` stays whole."""
    if question.examples:
        yield (question := replace(question, examples=""))
    longest = max(len(getattr(question, name) or "") for name in CONTEXT_FIELDS)
    for limit in sorted({longest // 2, longest // 4, 0} - {longest}, reverse=True):
        cut: dict[str, Any] = {name: (getattr(question, name) or "")[:limit] for name in CONTEXT_FIELDS}
        yield replace(question, **cut)
