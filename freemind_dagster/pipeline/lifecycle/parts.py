"""A long run with an LLM, in parts: the days that are answered are published while the model goes on with the rest."""

import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import date

from freemind_dagster.agents.interface import AsksAhead
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.domain.progress import Progress, counted
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps import labels, relabel_warnings
from freemind_dagster.pipeline.steps.order import BEFORE_LABELS
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.warehouse import refilling
from freemind_dagster.storage.warehouse.tables import RAW, STAGED

# A run with fewer tweets is one part.
FEWEST_TWEETS = 1000
# A part costs some seconds, which must be over before the model is.
SHORTEST_SECONDS = 4.0
_LONGEST_SECONDS = 600
_WATCH_SECONDS = 0.05


def of(run: Run, days: Days, engine: Engine) -> Generator[Days, None, None]:
    """Each is to be materialised before the next is asked for. Their steps find the answers in the journal."""
    if not engine.in_parts or not isinstance(run.labeller, AsksAhead) or not _can_be_split(run, days):
        yield days
        return
    for step in BEFORE_LABELS:
        step(run, days)
    run.tally["days"] = 0  # each part counts its own
    left = sorted(days)
    with closing(_Asking(run, run.labeller, left)) as asking:
        while part := asking.next_part(left):
            with run.early_part():
                yield part
            left = left[len(part) :]
        run.await_answers = asking.wait
        yield left


def _can_be_split(run: Run, days: Days) -> bool:
    if run.settings.dask_address or len(days) < 2:
        return False
    with run.home.warehouse.read() as db:
        tweets = sum(sum(counts.rows_per_day(db, table, days).values()) for table in (RAW, STAGED))
        return tweets >= FEWEST_TWEETS and not refilling.is_under_way(db)


class _Asking:
    """Asks about every tweet of these days, in date order, from a thread of its own."""

    def __init__(self, run: Run, labeller: AsksAhead, days: Days) -> None:
        self._brand = run.brand
        self._file = run.home.scratch / "ahead.parquet"
        labels.export_questions(run, self._file, days, FIRST_LABELS)
        self._day_of = {row["id"]: row["day"] for row in labels.needing(self._file, FIRST_LABELS)}
        self._open: Counter[date] = Counter(self._day_of.values())
        self._total, self._answered = len(self._day_of), 0
        if self._total:
            relabel_warnings.warn(run, self._questions())
        run.say(f"Asking {run.labeller.model} about {counted(self._total, 'tweet')}")
        self._started, self._stopping = time.monotonic(), threading.Event()
        self._failure: Exception | None = None
        progress = Progress(run.say, "Answered", self._total)
        self._thread = threading.Thread(target=self._ask, args=(labeller, progress), daemon=True)
        self._thread.start()

    def next_part(self, left: Days) -> Days:
        """Waits for half of what is left, so that the last part is small. No days when it is time to start it."""
        waiting_since, half = time.monotonic(), (self._total + self._answered) / 2
        while self._thread.is_alive():
            self._thread.join(_WATCH_SECONDS)
            now, answered = time.monotonic(), self._answered
            is_due = answered >= half or now - waiting_since > _LONGEST_SECONDS
            if (self._total - answered) * (now - self._started) <= SHORTEST_SECONDS * answered:
                break
            if is_due and (ready := next((at for at, day in enumerate(left) if self._open[day]), 0)):
                return left[:ready]
        return []

    def wait(self) -> None:
        self._thread.join()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _questions(self) -> Iterator[Question]:
        return (labels.question_of(row, self._brand) for row in labels.needing(self._file, FIRST_LABELS))

    def _ask(self, labeller: AsksAhead, progress: Progress) -> None:
        try:
            for question in labeller.ask_ahead(self._questions(), self._stopping):
                self._open[self._day_of.pop(question.id)] -= 1
                self._answered += 1
                progress.advance()
        except Exception as error:
            self._failure = error
