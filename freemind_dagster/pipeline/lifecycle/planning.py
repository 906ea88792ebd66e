"""What a run would cost: the run itself, on a copy of the home, with no model server."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.estimate import Estimate, dry_run_of
from freemind_dagster.domain.days import Days, Window
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.checked_labels import check_labels
from freemind_dagster.pipeline.steps.declared_labels import label_declared
from freemind_dagster.pipeline.steps.order import BEFORE_LABELS, LABELLING
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.home_copy import copy_home


@dataclass(frozen=True)
class Plan:
    labeller: str
    summary: Summary
    estimate: Estimate


class _DryRun(Engine):
    """Stops after the labels, which a stand-in counts instead of asking for them."""

    def __init__(self) -> None:
        super().__init__((*BEFORE_LABELS, *LABELLING))
        self.estimate = Estimate(seconds=0)

    def materialise(self, run: Run, known: Days, days: Days) -> None:
        dry = dry_run_of(run.labeller)
        run.labeller, say = dry or run.labeller, run.say
        run.say = lambda line: say(line) if line.startswith("Warning") else None
        # The free ones would train their models in the real home.
        run.declarations = tuple(label for label in run.declarations if dry and label.by == "llm")
        start = time.monotonic()
        super().materialise(run, known, days)
        if run.declarations:
            Engine((check_labels, label_declared)).materialise(run, known, days)
        self.estimate = dry.estimate() if dry else Estimate(seconds=time.monotonic() - start)

    def erase_history(self, home: Home) -> None:
        """A copy has none."""


def plan(
    settings: Settings,
    say: Say,
    files: Sequence[Path],
    *,
    relabel: bool,
    window: Window,
    columns: str | None = None,
    author: str | None = None,
) -> Plan:
    home, engine = Home(settings.home), _DryRun()
    if not files and not inbox.new_files(home, importing.read_options(settings)):
        home.require()
    with TemporaryDirectory(prefix="freemind-plan-") as folder:
        on_copy = alerting.silenced(settings).model_copy(update={"home": copy_home(home, Home(Path(folder))).root})
        summary = operations.run(
            on_copy, engine, say, files, relabel=relabel, window=window, columns=columns, author=author
        )
    return Plan(choose_labeller(settings, home).name, summary, engine.estimate)
