"""What an LLM run would cost, found by going through it without a server."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from freemind_dagster.agents import declared_llm
from freemind_dagster.agents.cascade.labeller import CascadeLabeller
from freemind_dagster.agents.interface import Answered, Labeller, Population
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.prompts import CHARS_PER_TOKEN
from freemind_dagster.agents.prompting.team import SCORE, Agent
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.labels import VALUES, Label

_TOKENS_PER_LABEL = 7
_RECENT_ANSWERS = 1000
_STAND_IN = {label: values[0] for label, values in VALUES.items()}  # useful, so that A5 is counted


@dataclass(frozen=True)
class Estimate:
    """Upper bounds, but for retries. Whether A5 is asked depends on answers that don't exist yet."""

    requests: int = 0
    requests_at_least: int = 0
    cache_hits: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float | None = 0
    """At the pace of the journal's latest answers. None when the model has given none."""
    requests_saved: int = 0
    """By a cascade that has its thresholds already."""
    cascade_sample: int = 0
    """The tweets that a cascade would first have labelled. What it then saves can't be known yet."""


class DryLabeller:
    """Stands in for an LLM or a cascade: it gives the journal's answers, and counts the requests for the others."""

    costly = False

    def __init__(self, real: LlmLabeller | CascadeLabeller) -> None:
        self.name, self.model, self.prompt_version = real.name, real.model, real.prompt_version
        self._cascade = real if isinstance(real, CascadeLabeller) else None
        self._real = real.llm if isinstance(real, CascadeLabeller) else real
        self.declared_by, self.answered_before = real.declared_by, real.answered_before
        self._sample: set[str] = set()
        self._certain: set[str] = set()
        """The keys of the requests that are sent whatever the model answers."""
        self._keys: set[str] = set()
        self._unanswered: set[str] = set()
        self._requests: Counter[Agent] = Counter()
        self._chars: Counter[Agent] = Counter()
        self._cache_hits = 0

    def prepare(self, population: Population, say: Callable[[str], None], advance: Callable[[], None]) -> None:
        if self._cascade:
            self._sample = {question.id for question in self._cascade.draw(population)[2]}

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        cascade = None if self._sample else self._cascade
        with self._real.memory() as memory:
            team = self._real.plan(memory)
            for question in cascade.read(questions) if cascade else questions:
                answers: dict[Label, Answer] = {}
                for task in team.next_tasks(question, labels, answers):
                    agent, asked, counted = task
                    doubtful = agent.labels == (SCORE,) and question.id in self._unanswered
                    # Its prompt then shows stand-in answers, so the journal's answer to it means nothing.
                    key = agent.key(asked) + "?" * doubtful
                    if (
                        cascade
                        and not doubtful
                        and not memory.store.get(key)
                        and (guess := cascade.stand_in(task, key))
                    ):
                        answers |= guess
                        continue
                    record, _ = memory.recall(key)
                    if not (record.settled or doubtful) and (not self._sample or question.id in self._sample):
                        self._certain.add(key)
                    if record.settled or key in self._keys:
                        self._cache_hits += counted
                    else:
                        self._count(agent, asked, key)
                    if record.settled:
                        answers |= record.answers
                    else:
                        self._unanswered.add(question.id)
                        answers |= {label: Answer(_STAND_IN[label], agent.model) for label in agent.labels}
                yield question, team.result(question, labels, answers)

    def answer_declared(
        self, questions: Iterable[Question], labels: Sequence[Declaration]
    ) -> Generator[declared_llm.Answered, None, None]:
        agent = declared_llm.agent_for(self._real.settings, labels)
        with self._real.memory() as memory:
            for question in questions:
                key = agent.key(question)
                if memory.recall(key)[0].settled or key in self._keys:
                    self._cache_hits += 1
                else:
                    self._count(agent, question, key)
                    self._certain |= set() if question.id in self._unanswered else {key}
                yield question, {label.name: Answer(label.answers[0].name, agent.model) for label in labels}

    def usage(self) -> Mapping[str, float | None]:
        return {}

    def estimate(self) -> Estimate:
        with self._real.memory() as memory:
            costs = [stored["cost"] for stored in memory.store.recent(_RECENT_ANSWERS) if "cost" in stored]
        ours = {agent.identity for agent in self._real.team.agents}
        costs = [cost for cost in costs if cost["agent"] in ours]
        read = written = seconds = 0.0
        for agent, requests in self._requests.items():
            # An agent that hasn't answered yet, as A5 may not have, is taken to be like the others.
            like = [cost for cost in costs if cost["agent"] == agent.identity] or costs
            read += self._chars[agent] * _ratio(like, "prompt_tokens", "prompt_chars", 1 / CHARS_PER_TOKEN)
            written += requests * (_mean(like, "completion_tokens") or _TOKENS_PER_LABEL * len(agent.labels))
            seconds += requests * _mean(like, "seconds")
        requests = self._requests.total()
        known_pace = seconds if costs or not requests else None
        saved = int(self._cascade.usage()["requests_saved"] or 0) if self._cascade else 0
        return Estimate(
            requests,
            len(self._certain),
            self._cache_hits,
            round(read),
            round(written),
            known_pace,
            saved,
            len(self._sample),
        )

    def _count(self, agent: Agent, question: Question, key: str) -> None:
        self._keys.add(key)
        self._requests[agent] += 1
        messages = agent.messages(self._real.with_examples(question))
        self._chars[agent] += sum(len(message["content"]) for message in messages)


def dry_run_of(labeller: Labeller) -> DryLabeller | None:
    """None for a labeller that sends no request."""
    return DryLabeller(labeller) if isinstance(labeller, LlmLabeller | CascadeLabeller) else None


def _mean(costs: Sequence[Mapping[str, float]], name: str) -> float:
    return fmean(cost[name] for cost in costs) if costs else 0


def _ratio(costs: Sequence[Mapping[str, float]], top: str, bottom: str, default: float) -> float:
    return _mean(costs, top) / _mean(costs, bottom) if _mean(costs, top) else default
