"""The LLM agents of a run: what each is asked, and in what order."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from freemind_dagster.agents.prompting import outputs
from freemind_dagster.agents.prompting.prompts import FUSED, fill, load_prompts
from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.backends.chat import Message
from freemind_dagster.domain.answers import Answer, Origin, Question
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import AGENT, FIRST_LABELS, LABELS, Label
from freemind_dagster.settings import Settings, variable

SCORE: Label = "score_gravite"


@dataclass(frozen=True)
class Agent:
    name: str
    terms: tuple[Term, ...]
    """In the order in which the model writes them."""
    backend: str
    model: str
    header: str
    template: str
    shaping: tuple[str, ...] = ()
    """The settings of its requests that may change an answer."""
    examples: int = 0
    """How many reviewed tweets it is shown."""
    told: tuple[Term, ...] = ()
    """How it is shown the other agents' answers."""
    earlier: Origin | None = None
    """Set when it only stands for the answers that an earlier release paid for."""

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return tuple(term.label for term in self.terms)

    @cached_property
    def schema(self) -> dict[str, Any]:
        return outputs.schema(self.terms)

    @cached_property
    def identity(self) -> str:
        """A hash of all that shapes its answers, but for the prompt that `template` gives."""
        rest = [*([self.examples] if self.examples else []), *self.shaping]
        return _digest(json.dumps([self.backend, self.model, self.header, self.schema, *rest], sort_keys=True))

    def key(self, question: Question) -> str:
        """Where the journal keeps the answer. Equal requests have one key, whichever tweet or file they came from."""
        return _digest(self.identity + fill(self.template, question, self.told))

    def messages(self, question: Question) -> list[Message]:
        prompt = fill(self.template, question, self.told)
        return [{"role": "system", "content": self.header}, {"role": "user", "content": prompt}]

    @cached_property
    def control(self) -> list[Message]:
        """Its prompt for a tweet that nobody could object to, which takes a slow server as long as any."""
        return self.messages(Question("control", "Bonjour"))


class Task(NamedTuple):
    agent: Agent
    question: Question
    counted: bool
    """A5's answer, or a fused one, is looked up by both steps of a run. Only one of them counts it as a cache hit."""


StandIn = Callable[[Task, str], Mapping[Label, Answer] | None]
"""Given a task that the journal knows nothing of, and its key: the answers that replace the request, or None."""


class Plan(Protocol):
    """What to ask about a tweet, and what to make of the answers."""

    def next_tasks(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> list[Task]: ...

    def result(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> dict[Label, Answer]: ...


class Team:
    def __init__(self, settings: Settings) -> None:
        prompts = load_prompts(settings.prompts, settings.branding)
        self.version, self.examples_header = prompts.version, prompts.examples_header
        self.lean = prompts.lean
        self.terms, self._settings = tuple(prompts.terms.values()), settings

        def agent(name: str, terms: tuple[Term, ...], model: str | None) -> Agent:
            if not model:
                raise InputError(f"Name the model with --model or {variable('model')}, such as --model llama3.2:3b.")
            template = prompts.template(name, with_examples=settings.examples > 0)
            system, own = prompts.system, shaping(settings)
            return Agent(name, terms, settings.backend, model, system, template, own, settings.examples, self.terms)

        self.fused = settings.mode == FUSED
        self.agents = (
            [agent(FUSED, self.terms, settings.model)]
            if self.fused
            else [agent(AGENT[label], (prompts.terms[label],), settings.model_for(label)) for label in LABELS]
        )
        self.agent_for = {label: agent for agent in self.agents for label in agent.labels}

    @property
    def name(self) -> str:
        """All that shapes its answers, in one line."""
        settings = self._settings
        examples = [f"examples={settings.examples}"] if settings.examples else []
        words = settings.backend, self.models, settings.mode, self.version, self.prompts_hash
        return " ".join([*words, *examples, *shaping(settings)])

    @property
    def models(self) -> str:
        """Each agent's model, in as few words as it takes."""
        if len({agent.model for agent in self.agents}) == 1:
            return self.agents[0].model
        return ",".join(f"{agent.name}={agent.model}" for agent in self.agents)

    @property
    def prompts_hash(self) -> str:
        texts = [[agent.header, agent.template] for agent in self.agents]
        if self.terms != tuple(map(Term.of, LABELS)):
            texts.append([json.dumps(outputs.schema(self.terms))])
        if self.lean:
            texts.append([str(self.lean)])
        return _digest(json.dumps(texts))[:8]

    def next_tasks(self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]) -> list[Task]:
        """What can be asked now, given the answers so far. A5 follows A1 to A4 even when `labels` leaves it out."""
        if missing := [label for label in labels if label != SCORE and label not in answers]:
            return [Task(self.agent_for[label], question, True) for label in (missing[:1] if self.fused else missing)]
        known = known_labels(question, answers)
        ready = SCORE in labels or all(label in known for label in FIRST_LABELS)
        if SCORE in answers or known.get("utile") is False or not ready:
            return []
        return [Task(self.agent_for[SCORE], replace(question, known=known), SCORE in labels and not self.fused)]

    def result(
        self, question: Question, labels: Sequence[Label], answers: Mapping[Label, Answer]
    ) -> dict[Label, Answer]:
        if known_labels(question, answers).get("utile") is False:
            answers = {**answers, SCORE: Answer(None, self.agent_for[SCORE].model)}
        return {label: answers[label] for label in labels}


def shaping(settings: Settings) -> tuple[str, ...]:
    """Empty by default, so that the answers from before these settings keep their keys."""
    thinking = ["thinking"] if settings.thinking == "on" else []
    fields = [f"fields={_digest(settings.request_fields)[:8]}"] if settings.request_fields else []
    return (*thinking, *fields)


def known_labels(question: Question, answers: Mapping[Label, Answer]) -> dict[Label, Any]:
    return {**question.known, **{label: answer.value for label, answer in answers.items()}}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
