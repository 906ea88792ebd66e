"""The five agents on the user's own model server."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import cast

from freemind_dagster.agents import declared_llm
from freemind_dagster.agents.interface import Answered
from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.agents.prompting.team import Plan, StandIn, Team
from freemind_dagster.agents.prompting.upgrading import EarlierAnswers, Resuming
from freemind_dagster.agents.requesting.asking import Asker, Memory
from freemind_dagster.agents.requesting.dispatch import Dispatcher
from freemind_dagster.agents.second_opinion import SecondOpinion
from freemind_dagster.backends.pool import open_server
from freemind_dagster.backends.server import Endpoint, Server
from freemind_dagster.backends.usage import Usage
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.store import SavedModel
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import FIRST_LABELS, Label
from freemind_dagster.domain.progress import Say
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal.answers import open_answers
from freemind_dagster.storage.journal.database import Journal


class LlmLabeller:
    """A `Labeller` for one run. Making one checks the settings and the prompts, and touches nothing else.

    With `retry_invalid`, the invalid answers that earlier runs stored are asked again. `reviewed` gives the tweets
    that may be shown as examples. `connect` replaces the direct connection to the servers. `built_in` is the model
    that `blend` weighs in. With `say`, it serves a run: it warns, and unless `retry_invalid`, it uses the answers to an
    earlier release's prompts.
    """

    costly = True

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        retry_invalid: bool = False,
        reviewed: Callable[[], Sequence[Example]] = tuple,
        connect: Callable[[Endpoint, Usage], Server] | None = None,
        built_in: SavedModel | None = None,
        say: Say | None = None,
    ) -> None:
        self.endpoint = Endpoint.of(settings, url_needed=not settings.dask_address)
        self._connect = connect or open_server
        self.team = Team(settings)
        self.model = self.team.models
        self.prompt_version = self.team.version
        self.name = self.team.name
        self._built_in = built_in
        if settings.blend and built_in:
            self.name += f" blend={settings.blend} {built_in.name}"
        self._say = say
        self._opinion = SecondOpinion(built_in, self.model, say) if built_in and say else None
        self._before = None if settings.prompts else EarlierAnswers(settings)
        self._said_resuming = False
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
            yield from self._watched(Dispatcher(self.plan(memory), self._asker(memory), labels, stand_in), questions)

    def ask_ahead(self, questions: Iterable[Question], stop: threading.Event) -> Iterator[Question]:
        with self.memory() as memory:
            dispatcher = Dispatcher(self.plan(memory), self._asker(memory), FIRST_LABELS, ahead_until=stop)
            yield from (question for question, _ in self._watched(dispatcher, questions))

    def plan(self, memory: Memory) -> Plan:
        if self._before and self._say and memory.earlier and not self._retry_invalid:
            return Resuming(self._plan, self._before, memory, self._say_resuming)
        return self._plan

    @cached_property
    def _plan(self) -> Plan:
        """A blend doesn't lean: the built-in labeller already knows how common each value is."""
        share, built_in = self.settings.blend, self._built_in
        if not (share and built_in) and not self.team.lean:
            return self.team
        from freemind_dagster.agents.weighing import Blend, Lean, Weighing  # they load numpy and scipy

        return Weighing(self.team, Blend(built_in, share) if share and built_in else Lean(self.team.lean))

    def answered_before(self, questions: Iterable[Question]) -> int:
        with self.memory() as memory:
            return self._before.count(self.team, questions, memory) if self._before and memory.earlier else 0

    def _say_resuming(self) -> None:
        if self._say and not self._said_resuming:
            self._said_resuming = True
            self._say(
                f"The prompts have changed with the upgrade. What {self.model} has already answered is used as it is, "
                f"and the rest is asked in the new words. To keep the earlier ones, pass --prompts {EARLIER}"
            )

    def _watched(self, dispatcher: Dispatcher, questions: Iterable[Question]) -> Iterator[Answered]:
        with closing(dispatcher.run(questions)) as answered:
            for question, answers in answered:
                if self._opinion:
                    self._opinion.see(question, answers)
                yield question, answers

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
        from freemind_dagster.agents.prompting.examples import Examples

        examples = Examples(reviewed, self._examples)

        def add(question: Question) -> Question:
            text = examples.text_for(question, self.team.terms)
            return replace(question, examples=text and f"{self.team.examples_header}\n{text}\n".lstrip())

        return add

    @contextmanager
    def memory(self) -> Iterator[Memory]:
        with open_answers(self._journal) as store:
            if self._earlier is None:
                self._earlier = store.last_id()
            yield Memory(store, self._earlier, self._retry_invalid, self.endpoint.context_tokens)
