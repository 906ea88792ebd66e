"""Keeps the server busy: threads work through a bounded backlog, whatever the reader of the answers is doing."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue

from freemind_dagster.agents.interface import Answered
from freemind_dagster.agents.prompting.team import Plan, StandIn, Task
from freemind_dagster.agents.requesting.asking import Asker, Outcome
from freemind_dagster.agents.vigilance import MostlyInvalidError, Vigilance
from freemind_dagster.backends.faults import CrashedError
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import Label
from freemind_dagster.domain.progress import listed

# Once this many tweets are put off, and they are most of those tried, the others are not worth the wait.
_MANY_PUT_OFF = 10
_WATCH_SECONDS = 0.5
_STOP_SECONDS = 2


def read_ahead(concurrency: int) -> int:
    """How many tweets may be read before their answers are taken: enough to outlast the writing of a batch."""
    return max(256, 32 * concurrency)


@dataclass(slots=True, eq=False)
class _Tweet:
    question: Question
    answers: dict[Label, Answer] = field(default_factory=dict)
    fresh: list[Answer] = field(default_factory=list)
    waiting: deque[Task] = field(default_factory=deque)
    open_tasks: int = 0
    threads: int = 0
    put_off: CrashedError | None = None


class Dispatcher:
    """Serves one stream of questions, then closes the asker's server.

    Each slot of a server keeps the last prompt that it read. So a thread stays with one tweet, whose requests then
    find it in the slot that has just been freed. With fewer slots than threads that slot would be taken meanwhile,
    so a tweet's requests go out together instead, and follow each other in the queue.

    One that works ahead of the steps stops when `ahead_until` is set, and leaves it to them to count cache hits.
    """

    def __init__(
        self,
        team: Plan,
        asker: Asker,
        labels: Sequence[Label],
        stand_in: StandIn | None = None,
        ahead_until: threading.Event | None = None,
    ) -> None:
        self._ahead_until = ahead_until
        self._team, self._asker, self._labels, self._stand_in = team, asker, labels, stand_in
        self._threads: list[threading.Thread] = []
        self._finished: SimpleQueue[_Tweet | Exception] = SimpleQueue()
        self._changed = threading.Condition()  # guards what follows, and the tweets
        self._backlog: deque[_Tweet] = deque()
        self._begun: list[_Tweet] = []
        """Those that a thread has taken, and that still have a task waiting."""
        self._twins: dict[str, list[tuple[_Tweet, Task]]] = {}
        """For each request being asked, the identical ones that wait for it without holding a thread."""
        self._stopping = False

    def run(self, questions: Iterable[Question]) -> Generator[Answered, None, None]:
        put_off: list[_Tweet] = []
        vigilance, asked = Vigilance(), 0
        try:
            for tweet in self._stream(iter(questions)):
                if tweet.put_off is None:
                    asked += bool(tweet.fresh)
                    answers = self._team.result(tweet.question, self._labels, tweet.answers)
                    yield from vigilance.admit((tweet.question, answers), tweet.fresh)
                else:
                    put_off.append(tweet)
                    if len(put_off) >= max(_MANY_PUT_OFF, asked):
                        break
            yield from vigilance.rest()
        except MostlyInvalidError:
            self._stop()
            self._asker.disown_garbage()
            raise
        finally:
            self._stop()
        if put_off:
            raise FreeMindError(
                f"No labels for tweet {listed([tweet.question.id for tweet in put_off])}. {put_off[0].put_off} "
                "Look at the server's log, and run again: a tweet that fails a second time is marked INVALID_OUTPUT, "
                "and the rest is published."
            )

    def _stream(self, questions: Iterator[Question]) -> Iterator[_Tweet]:
        pending = 0
        while not (self._ahead_until and self._ahead_until.is_set()):
            concurrency = self._asker.server.concurrency  # a cluster's changes with its workers
            while room := min(concurrency, max(read_ahead(concurrency) - pending, 0)):
                # As many at once as there are threads, which would otherwise all share the first.
                if not (batch := list(islice(questions, room))):
                    break
                pending += len(batch)
                with self._changed:
                    for question in batch:
                        self._advance(_Tweet(question))
                self._start_threads(min(concurrency, pending * len(self._labels)))
            if not pending:
                return
            self._start_threads(min(concurrency, pending * len(self._labels)))
            try:
                outcome = self._finished.get(timeout=_WATCH_SECONDS)
            except Empty:
                self._asker.server.watch()
                continue
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome
            pending -= 1

    def _start_threads(self, count: int) -> None:
        """As needed: a few tweets shouldn't cost a thousand threads."""
        while len(self._threads) < count:
            thread = threading.Thread(target=self._work, name="freemind-request", daemon=True)
            thread.start()
            self._threads.append(thread)

    def _advance(self, tweet: _Tweet) -> None:
        tasks = [] if tweet.put_off else self._team.next_tasks(tweet.question, self._labels, tweet.answers)
        tweet.open_tasks = len(tasks)
        tweet.waiting.extend(tasks)
        if not tasks:
            self._finished.put(tweet)
        else:
            (self._begun if tweet.answers else self._backlog).append(tweet)
            self._changed.notify(len(tasks))

    def _work(self) -> None:
        try:
            job = None
            while job := self._next_job(job and job[0]):
                self._perform(*job)
        except Exception as error:
            self._finished.put(error)
            self._halt()

    def _next_job(self, last: _Tweet | None) -> tuple[_Tweet, Task] | None:
        with self._changed:
            if last:
                last.threads -= 1
            self._changed.wait_for(lambda: self._backlog or self._begun or self._stopping)
            if self._stopping:
                return None
            tweet = self._next_tweet(last)
            tweet.threads += 1
            task = tweet.waiting.popleft()
            if not tweet.waiting:
                self._begun.remove(tweet)
            return tweet, task

    def _next_tweet(self, last: _Tweet | None) -> _Tweet:
        if self._begun and self._asker.server.usage.queueing:
            return self._begun[0]
        if last and last.waiting:
            return last
        if left := next((tweet for tweet in self._begun if not tweet.threads), None):
            return left
        if not self._backlog:
            return self._begun[0]
        self._begun.append(self._backlog.popleft())
        return self._begun[-1]

    def _perform(self, tweet: _Tweet, task: Task) -> None:
        key = task.agent.key(task.question)
        if self._stand_in and not self._asker.memory.store.get(key) and (guessed := self._stand_in(task, key)):
            with self._changed:
                self._close_task(tweet, Outcome(guessed), None)
            return
        with self._changed:
            if key in self._twins:
                self._twins[key].append((tweet, task))
                return
            self._twins[key] = []
        outcome, crash = Outcome({}), None
        try:
            outcome = self._asker.ask(task.agent, task.question, key)
        except CrashedError as error:
            crash = error
        with self._changed:
            if outcome.fresh:
                tweet.fresh.extend(outcome.answers.values())
            for twin, its_task in [(tweet, task), *self._twins.pop(key)]:
                if its_task.counted and twin.question.id != outcome.payer and not crash and not self._ahead_until:
                    self._asker.server.usage.spared()
                self._close_task(twin, outcome, crash)

    def _close_task(self, tweet: _Tweet, outcome: Outcome, crash: CrashedError | None) -> None:
        tweet.answers.update(outcome.answers)
        tweet.put_off = tweet.put_off or crash
        tweet.open_tasks -= 1
        if not tweet.open_tasks:
            self._advance(tweet)

    def _halt(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()

    def _stop(self) -> None:
        """Threads that hold an answer get the time to store it; those still waiting for one are cut off."""
        self._halt()
        self._asker.server.close()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
