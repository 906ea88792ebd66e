"""One run of the pipeline: what its steps share, and its record."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property, partial
from typing import Self

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.declared_local import learners
from freemind_dagster.agents.interface import Labeller
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain import bundle
from freemind_dagster.domain.brand import Brand
from freemind_dagster.domain.days import Days, Window
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import runs
from freemind_dagster.storage.warehouse import changes, declared
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.publication.head_start import HeadStart


@dataclass
class Run:
    """To be used while holding the home's lock."""

    settings: Settings
    home: Home
    say: Say
    relabel: bool = False
    only_changed: bool = True
    offline: bool = False
    """Call no server, whatever the settings."""
    window: Window = field(default_factory=Window)
    dagster_run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    tally: Counter[str] = field(default_factory=Counter)
    in_dagster: bool = False
    published: bool = False
    failure: Exception | None = None
    early_id: str | None = None
    """Dagster's id for the part being materialised, if it is not the last."""
    earlier_parts: Counter[str] = field(default_factory=Counter)
    await_answers: Callable[[], None] = lambda: None
    """For the last part, which starts while the model is still asked ahead. Raises what stopped that."""
    head_start: HeadStart | None = None

    @cached_property
    def run_id(self) -> str:
        return f"{self.started_at.astimezone(DAY_ZONE):%Y%m%d-%H%M}-{bundle.commit()}"

    @cached_property
    def brand(self) -> Brand:
        return self.settings.branding

    @cached_property
    def labeller(self) -> Labeller:
        connecting.check_available(self.settings)
        connect = partial(connecting.connect, self.settings, self.say)
        return choose_labeller(self.settings, self.home, relabel=self.relabel, connect=connect, say=self.say)

    @cached_property
    def declarations(self) -> Declarations:
        """As `labels.toml` stood when the run took the lock."""
        with self.home.warehouse.read() as db:
            return declared.of(db)

    @cached_property
    def learners(self) -> dict[str, Learner]:
        """Only once `tweet_context` is made, as they read the reviewed tweets there."""
        return learners(self.home, self.settings.accounts, self.declarations, self.say)

    @cached_property
    def _changed_days(self) -> frozenset[date]:
        with self.home.warehouse.read() as db:
            return frozenset(changes.changed_days(db))

    def select(self, offered: Days) -> list[date]:
        """The days to work on. A range of partitions also holds days that nothing has changed."""
        days = self.window.select(offered)
        return [day for day in days if day in self._changed_days] if self.only_changed else days

    def count(self, what: str, number: int) -> None:
        """The same days and tweets go through several steps, and count once."""
        self.tally[what] = max(self.tally[what], self.earlier_parts[what] + number)

    @contextmanager
    def early_part(self) -> Iterator[None]:
        self.early_id = str(uuid.uuid4())
        yield
        # Operator replies are labelled for all the parts at once, before the first.
        self.earlier_parts = Counter({what: self.tally[what] for what in ("days", "labelled")})
        self.early_id, self.published = None, False

    @contextmanager
    def step(self, name: str, days: Days) -> Iterator[Db]:
        """A step's rows and the note that it is done are one transaction."""
        self.say(f"{name}: {counted(len(days), 'day')}")
        self.count("days", len(days))
        with self.home.warehouse.write() as db:
            changes.step_started(db, name, days)
            yield db
            changes.step_done(db, name, days)

    @contextmanager
    def recorded(self) -> Iterator[Self]:
        # Written first, and replaced at the end: a run that is killed can't say so itself.
        runs.add(self.home.journal, self.record("killed").model_copy(update={"ended_at": None}))
        try:
            yield self
        finally:
            with suppress(FreeMindError):  # on a full disk, the run's own error is the one to show
                runs.add(self.home.journal, self.record("published" if self.published else "unpublished"))

    def record(self, status: str) -> RunRecord:
        answers = self.tally["answers"]
        return RunRecord.model_validate(
            {
                "run_id": self.run_id,
                "dagster_run_id": self.dagster_run_id,
                "started_at": self.started_at,
                "ended_at": datetime.now(UTC),
                "status": status,
                "backend": self.settings.backend,
                "llm_model": self.labeller.model,
                "prompt_version": self.labeller.prompt_version,
                "days": self.tally["days"],
                "labelled": self.tally["labelled"],
                "labelled_by_rule": self.tally["labelled_by_rule"],
                "coverage": 1 - self.tally["invalid"] / answers if answers else None,
                **self.labeller.usage(),
            }
        )
