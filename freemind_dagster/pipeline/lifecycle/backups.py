"""`backup` and `restore`."""

import json
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from freemind_dagster.agents.interface import Answered
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.labels import Label
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.pipeline.lifecycle import changed_days, recovery, running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.order import AFTER_LABELS, BEFORE_LABELS, LABELLING
from freemind_dagster.settings import Settings, load_settings
from freemind_dagster.storage import backup_file
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten
from freemind_dagster.storage.warehouse import changes, label_files

_ATTEMPTS = 5


def backup(home: Home, target: Path, say: Say) -> None:
    """Holds up no run and no reviewer. It waits only for an erasure."""
    home.require()
    if not home.journal.path.exists():
        raise FreeMindError(f"The journal {home.journal.path} is missing, so a backup would restore nothing.")
    if target.resolve().is_relative_to(home.root.resolve()):
        raise InputError(f"{target} is in the home, with which it would be lost. Give a file elsewhere.")
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target}: give a file in a folder that exists, such as freemind-backup.zip.")
    if target.exists():
        try:
            if target.stat().st_size:
                backup_file.read_manifest(target)
        except InputError:
            raise InputError(f"{target} exists and is no backup, so it is not replaced. Give another name.") from None
    for _ in range(_ATTEMPTS):
        if forgotten.erasure_is_pending(home.journal):
            with home.lock(say):
                if forgotten.erasure_is_pending(home.journal):
                    raise FreeMindError(
                        "An erasure is unfinished, and a backup would keep its tweets. `freemind run` finishes it."
                    )
        try:
            return backup_file.write(home, target, say)
        except backup_file.Overtaken:
            say("Files changed while they were being copied. Starting again.")
    raise FreeMindError(f"No backup was written, because the files of {home.root} kept changing. Try again.")


def restore(file: Path, flags: Mapping[str, Any], engine: Callable[[Settings], Engine], say: Say) -> Summary:
    """Into an empty home. No model is asked: the days that waited for one still do.

    `flags` are the settings that were chosen, `home` among them. The others are read once the backup's are in place.
    """
    manifest, home = backup_file.read_manifest(file), Home(load_settings(**flags).home)
    _require_empty(home)
    with home.lock(say):
        _require_empty(home)
        unpacked = Home(home.scratch / "restored")
        labels = backup_file.unpack(file, unpacked)
        with unpacked.lock(say):
            settings = _shaped(load_settings(**{**flags, "home": unpacked.root}), manifest.shape)
            waiting = _fill(settings, labels, say)
        backup_file.move_in(unpacked, home)
    settings = settings.model_copy(update={"home": home.root})
    materialiser = engine(settings)
    with running.started(settings, materialiser, say) as current:
        current.offline = True
        current.window = Window(only=frozenset(changed_days.backlog(home).changed_days) - waiting)
        return running.materialise(current, materialiser)


def _require_empty(home: Home) -> None:
    if home.exists() or home.published.exists():
        raise InputError(f"{home.root} already holds a home, which a restore never replaces. Give another --home.")


def _shaped(settings: Settings, shape: str | None) -> Settings:
    """The tables come back as they were, even if flags had shaped them."""
    if shape is None:
        return settings
    parts = json.loads(shape)
    # The first release's settings are recorded by position, and later ones by name.
    names = ("operator_accounts", "incident_accounts", "context_chars", "gap_days", "incident_min_authors")
    values = dict(zip(names, parts, strict=False))
    values |= {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}
    return settings.model_copy(update={name: tuple(v) if isinstance(v, list) else v for name, v in values.items()})


def _fill(settings: Settings, labels: Path, say: Say) -> set[date]:
    """Make the warehouse with the backup's labels, and return the days on which some tweet needs another."""
    home = Home(settings.home)
    recovery.catch_up(home, settings, say)
    run, days = Run(settings, home, lambda _: None, offline=True), changed_days.backlog(home).known_days
    with home.warehouse.write() as db:
        label_files.load(db, labels)
        names = {run.labeller.name, *label_files.labellers(db)}
    Engine(BEFORE_LABELS).materialise(run, days, days)
    asked: set[str] = set()
    for name in names:  # each labeller answers again for its own tweets, when their context has changed
        run.labeller = _Mute(name, asked)
        Engine(LABELLING).materialise(run, days, days)
    with home.warehouse.write() as db:
        waiting = changes.days_of(db, asked)
        changes.mark_changed(db, days)
    Engine((*BEFORE_LABELS, *AFTER_LABELS[:-1])).materialise(run, days, waiting)
    return set(waiting)


@dataclass
class _Mute:
    """A labeller that notes who it is asked about, and answers nothing."""

    name: str
    asked: set[str] = field(default_factory=set)
    model: str = ""
    prompt_version: None = None
    costly: bool = False

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        self.asked.update(question.id for question in questions)
        yield from ()

    def usage(self) -> Mapping[str, float | None]:
        return {}
