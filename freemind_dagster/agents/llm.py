"""The five agents on the user's own model server."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import cast

from freemind_dagster.agents import declared_llm
from freemind_dagster.agents.asking import Asker, Memory
from freemind_dagster.agents.dispatch import Dispatcher
from freemind_dagster.agents.interface import Answered
from freemind_dagster.agents.team import StandIn, Team
from freemind_dagster.backends.pool import open_server
from freemind_dagster.backends.server import Endpoint, Server
from freemind_dagster.backends.usage import Usage
from freemind_dagster.classifier.examples import Example
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import FIRST_LABELS, Label
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal.answers import open_answers
from freemind_dagster.storage.journal.database import Journal


class LlmLabeller:
    """A `Labeller` for one run. Making one checks the settings and the prompts, and touches nothing else.

    With `retry_invalid`, the invalid answers that earlier runs stored are asked again. `reviewed` gives the tweets
    that may be shown as examples. `connect` replaces the direct connection to the servers.
    """

    costly = True

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        retry_invalid: bool = False,
        reviewed: Callable[[], Sequence[Example]] = tuple,
        connect: Callable[[Endpoint, Usage], Server] | None = None,
    ) -> None:
        self.endpoint = Endpoint.of(settings, url_needed=not settings.dask_address)
        self._connect = connect or open_server
        self.team = Team(settings)
        self.model = self.team.models
        self.prompt_version = self.team.version
        self.name = f"{settings.backend} {self.model} {settings.mode} {self.prompt_version} {self.team.prompts_hash}"
        if settings.examples:
            self.name += f" examples={settings.examples}"
        self.declared_by = f"{settings.backend} {declared_llm.model_of(settings)}"
        self.settings = settings
        self._examples, self._reviewed = settings.examples, reviewed
        self._answer_tokens = settings.answer_tokens
        self._journal = journal
        self._retry_invalid = retry_invalid
        self._usage = Usage()
        self._earlier: int | None = None

    def answer(
        self, questions: Iterable[Question], labels: Sequence[Label], stand_in: StandIn | None = None
    ) -> Generator[Answered, None, None]:
        with self.memory() as memory:
            yield from Dispatcher(self.team, self._asker(memory), labels, stand_in).run(questions)

    def ask_ahead(self, questions: Iterable[Question], stop: threading.Event) -> Iterator[Question]:
        with self.memory() as memory:
            dispatcher = Dispatcher(self.team, self._asker(memory), FIRST_LABELS, ahead_until=stop)
            yield from (question for question, _ in dispatcher.run(questions))

    def _asker(self, memory: Memory) -> Asker:
        return Asker(self._connect(self.endpoint, self._usage), memory, self._answer_tokens, self.with_examples)

    def answer_declared(
        self, questions: Iterable[Question], labels: Sequence[Declaration]
    ) -> Generator[declared_llm.Answered, None, None]:
        agent = declared_llm.agent_for(self.settings, labels)
        with self.memory() as memory:
            asker = Asker(self._connect(self.endpoint, self._usage), memory, self._answer_tokens, lambda asked: asked)
            answered = Dispatcher(declared_llm.Lone(agent), asker, agent.labels).run(questions)
            yield from cast(Iterator[declared_llm.Answered], answered)

    def usage(self) -> Mapping[str, float | None]:
        return self._usage.summary()

    @cached_property
    def with_examples(self) -> Callable[[Question], Question]:
        """From the reviews as they stand when the run first asks."""
        if not self._examples or not (reviewed := self._reviewed()):
            return lambda question: question
        from freemind_dagster.agents.examples import Examples

        examples = Examples(reviewed, self._examples)

        def add(question: Question) -> Question:
            text = examples.text_for(question)
            return replace(question, examples=text and f"{self.team.examples_header}\n{text}\n".lstrip())

        return add

    @contextmanager
    def memory(self) -> Iterator[Memory]:
        with open_answers(self._journal) as store:
            if self._earlier is None:
                self._earlier = store.last_id()
            yield Memory(store, self._earlier, self._retry_invalid, self.endpoint.context_tokens)
