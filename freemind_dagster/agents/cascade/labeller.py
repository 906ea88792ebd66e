"""The cascade behind the labeller interface: it samples, settles a policy, then stands in for the LLM where it may."""

import hashlib
import json
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from itertools import compress, islice
from statistics import fmean

import numpy as np

from freemind_dagster.agents.cascade import bound, student
from freemind_dagster.agents.cascade.policy import Policy, guesses
from freemind_dagster.agents.interface import Answered, Population
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.team import Task
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.model import Model
from freemind_dagster.classifier.store import SavedModel
from freemind_dagster.domain.answers import CASCADE, Answer, Question, chance_of_standing
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, Label
from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal

_EVENT = "cascade_policy"
_BATCH = 256


class CascadeLabeller:
    """A `Sampling` labeller. An answer that the journal holds is always preferred to a guess."""

    costly = True

    def __init__(self, llm: LlmLabeller, built_in: SavedModel, target: float, journal: Journal) -> None:
        self.llm, self.target, self._steps = llm, target, llm.settings.cascade_steps
        self.model, self.prompt_version = llm.model, llm.prompt_version
        self.name = f"{llm.name} {CASCADE}={target}" + (f" steps={self._steps}" if self._steps else "")
        self.declared_by, self.answer_declared = llm.declared_by, llm.answer_declared
        self.answered_before = llm.answered_before
        self._built_in, self._journal = built_in, journal
        self._subject = f"{self.name} {built_in.name}"
        self._readings: dict[str, Array] = {}
        self._saved = array("Q")
        """The start of the key of each request that a guess replaced."""
        self._in_use = False
        self._sample_hits = 0.0

    @cached_property
    def policy(self) -> Policy | None:
        """The latest, which a run that was cut short left in the journal."""
        with events.log(self._journal) as log:
            stored = log.read(_EVENT, self._subject)
        policy = Policy.from_json(stored[-1].data) if stored else None
        return policy if policy and policy.student.knows_every_value else None

    def prepare(self, population: Population, say: Callable[[str], None], advance: Callable[[], None]) -> None:
        tickets, parts, sample = self.draw(population)
        if parts is None:
            if not self._covers(tickets):
                say(f"Cascade: too few tweets ({len(tickets):,}) to vouch for {self.target}, so the LLM labels them")
            return
        say(
            f"Cascade: the LLM first labels {parts.sample:,} random tweets: {parts.learning:,} to learn from, "
            f"{parts.calibration:,} to choose thresholds, {parts.audit:,} to audit them"
        )
        readings, given = student.read(self._weights, sample), {}
        with closing(self.llm.answer(sample, LABELS)) as answered:
            for question, answers in answered:
                given[question.id] = {label: answer.value for label, answer in answers.items()}
                advance()
        # The sample's answers are looked up again with everybody's, and count as cache hits then.
        self._sample_hits = self.llm.usage()["cache_hits"] or 0
        labels = [given[question.id] for question in sample]
        self.policy = Policy.choose(
            parts, self.target, tickets, readings, labels, fused=self.llm.team.fused, steps=self._steps
        )
        self._in_use = True
        with events.log(self._journal) as log:
            log.add(_EVENT, self._subject, self.policy.to_json())

    def draw(self, population: Population) -> tuple[Array, bound.Sizes | None, list[Question]]:
        """Each tweet's ticket, and the sample in order. There is none if the tweets are too few, or have a policy."""
        tickets = self._tickets(population())
        parts = None if self._covers(tickets) else bound.sizes(len(tickets), self.target)
        if parts is None:
            return tickets, None, []
        last = np.sort(tickets)[parts.sample - 1]
        drawn = (question for question, ticket in zip(population(), tickets, strict=True) if ticket <= last)
        return tickets, parts, sorted(drawn, key=self._ticket)[: parts.sample]

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        with closing(self.llm.answer(self.read(questions), labels, self.stand_in)) as answered:
            for question, answers in answered:
                self._readings.pop(question.id, None)
                yield question, answers

    def read(self, questions: Iterable[Question]) -> Iterator[Question]:
        """Pass the questions on, once the built-in labeller has read those that the policy covers."""
        remaining = iter(questions)
        while batch := list(islice(remaining, _BATCH)):
            if self.policy and (covered := list(compress(batch, self.policy.covers(self._tickets(batch))))):
                self._in_use = True
                readings = student.read(self._weights, covered)
                self._readings.update(zip((question.id for question in covered), readings, strict=True))
            yield from batch

    def stand_in(self, task: Task, key: str) -> Mapping[Label, Answer] | None:
        """The guesses that replace a request, if they may."""
        reading, known = self._readings.get(task.question.id), task.question.known
        if reading is None or self.policy is None:
            return None
        fused = self.llm.team.fused
        guessed = guesses(self.policy.student, reading, known, task.agent.labels, fused=fused, steps=self.policy.steps)
        # A score only goes with the labels that were guessed with it.
        if fused and any(guessed[label].value != known[label] for label in FIRST_LABELS if label in known):
            return None
        if any(guess.doubt >= self.policy.thresholds[label] for label, guess in guessed.items()):
            return None
        if task.counted:
            self._saved.append(int(key[:16], 16))
        return {label: self._answer(label, guess) for label, guess in guessed.items()}

    def usage(self) -> Mapping[str, float | None]:
        usage = dict(self.llm.usage())
        usage["cache_hits"] = (usage["cache_hits"] or 0) - self._sample_hits
        usage["requests_saved"] = len(np.unique(self._saved))  # identical requests would have been sent once
        if self._in_use and self.policy:
            usage["audited_tweets"] = self.policy.audited_tweets
            usage["audited_agreement"] = fmean(self.policy.audited.values())
            usage |= {f"audited_{label}": agreement for label, agreement in self.policy.audited.items()}
        return usage

    @cached_property
    def _weights(self) -> Model:
        return self._built_in.load()

    def _covers(self, tickets: Array) -> bool:
        return self.policy is not None and bool(self.policy.covers(tickets).all())

    def _tickets(self, questions: Iterable[Question]) -> Array:
        return np.fromiter(map(self._ticket, questions), np.uint64)

    def _ticket(self, question: Question) -> int:
        """A random number that a tweet keeps from run to run, and for any target: a sample is paid for once."""
        texts = [
            self.llm.name,
            question.id,
            question.full_text,
            question.ctx_before,
            question.ctx_after,
            question.ctx_refs,
        ]
        return int.from_bytes(hashlib.blake2b(json.dumps(texts).encode(), digest_size=8).digest())

    def _answer(self, label: Label, guess: student.Guess) -> Answer:
        probabilities = guess.by_value(label)
        confidence = chance_of_standing(label, guess.value, probabilities)
        return Answer(guess.value, f"{self._built_in.name}+{CASCADE}", confidence, probabilities)
