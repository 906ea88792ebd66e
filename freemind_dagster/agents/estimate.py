"""What an LLM run would cost, found by going through it without a server."""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from freemind_dagster.agents.interface import Answered
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.team import SCORE, Agent
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.labels import VALUES, Label

CHARS_PER_TOKEN = 3.3  # a guess for French, until the model's own counts are in the journal
_TOKENS_PER_LABEL = 10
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


class DryLabeller:
    """Stands in for an `LlmLabeller`: it gives the journal's answers, and counts the requests for the others."""

    costly = False

    def __init__(self, real: LlmLabeller) -> None:
        self.name, self.model, self.prompt_version = real.name, real.model, real.prompt_version
        self._real = real
        self._keys: set[str] = set()
        self._unanswered: set[str] = set()
        self._requests: Counter[Agent] = Counter()
        self._chars: Counter[Agent] = Counter()
        self._doubtful = self._cache_hits = 0

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        team = self._real.team
        with self._real.memory() as memory:
            for question in questions:
                answers: dict[Label, Answer] = {}
                for agent, asked, counted in team.next_tasks(question, labels, answers):
                    doubtful = agent.labels == (SCORE,) and question.id in self._unanswered
                    # Its prompt then shows stand-in answers, so the journal's answer to it means nothing.
                    key = agent.key(asked) + "?" * doubtful
                    record, _ = memory.recall(key)
                    if record.settled or key in self._keys:
                        self._cache_hits += counted
                    else:
                        self._count(agent, asked, key)
                        self._doubtful += doubtful
                    if record.settled:
                        answers |= record.answers
                    else:
                        self._unanswered.add(question.id)
                        answers |= {label: Answer(_STAND_IN[label], agent.model) for label in agent.labels}
                yield question, team.result(question, labels, answers)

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
        return Estimate(requests, requests - self._doubtful, self._cache_hits, round(read), round(written), known_pace)

    def _count(self, agent: Agent, question: Question, key: str) -> None:
        self._keys.add(key)
        self._requests[agent] += 1
        self._chars[agent] += sum(len(message["content"]) for message in agent.messages(question))


def _mean(costs: Sequence[Mapping[str, float]], name: str) -> float:
    return fmean(cost[name] for cost in costs) if costs else 0


def _ratio(costs: Sequence[Mapping[str, float]], top: str, bottom: str, default: float) -> float:
    return _mean(costs, top) / _mean(costs, bottom) if _mean(costs, top) else default
