"""The stages that every run goes through, whoever starts it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.domain import shortages
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.exports import tracking
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.pipeline.lifecycle import changed_days, forgetting, parts, recovery
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.lifecycle.summary import summarise
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.warehouse import changes
from freemind_dagster.storage.warehouse.publication.head_start import HeadStart


@contextmanager
def started(
    settings: Settings, engine: Engine, say: Say, before: Callable[[Home], None] | None = None, *, draft: bool = False
) -> Iterator[Run]:
    """Hold the home's lock, with all interrupted work finished. `before` may first change the home."""
    home = Home(settings.home, draft=draft)
    # What would stop the run is refused before anything is stored.
    shortages.check(say, settings.concurrency)
    choose_labeller(settings, home)
    labels_toml.load(home.root)
    connecting.check_available(settings)
    if settings.mlflow_uri:
        tracking.check_available()
    own_assets = engine.own_assets()
    try:
        with shortages.explained(), home.lock(say), alerting.telling_of_failure(settings, say):
            if before:
                before(home)
            recovery.catch_up(home, settings, say)
            forgetting.finish(settings, home, engine, say)
            if own_assets is not None:
                changed_days.note_own_assets(home, own_assets)
            yield Run(settings, home, say)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("Interrupted. What was done is kept, and `freemind run` goes on from there.")
        raise


def import_new(run: Run, files: Sequence[Path] = ()) -> list[Import]:
    """These files, then the inbox's."""
    options = importing.read_options(run.settings)
    imported = importing.import_files(run.home, files, options, run.say)
    return imported + inbox.import_inbox(run.home, options, run.say)


@contextmanager
def materialising(run: Run) -> Iterator[None]:
    """Around the steps: the run is recorded, and alerts go out once what they speak of is published."""
    run.head_start = HeadStart(run.home)
    try:
        with closing(run.head_start), run.recorded():
            yield
    except InputError:  # such as a model that the server lacks: by now, nobody may be watching
        alerting.after_run(run.settings, run.say, failed=True)
        raise
    has_ended = run.failure or run.published
    alerting.after_run(run.settings, run.say, failed=bool(run.failure) if has_ended else None)


def materialise(run: Run, engine: Engine, imported: Sequence[Import] = ()) -> Summary:
    """The changed days of the run's window; with `relabel`, all of its days."""
    if run.relabel:
        with run.home.warehouse.write() as db:
            changes.mark_changed(db, run.window.select(changes.known_days(db)))
    backlog = changed_days.backlog(run.home)
    days = run.window.select(backlog.changed_days)
    if days or backlog.unpublished:
        with materialising(run), closing(parts.of(run, days, engine)) as in_parts:
            for part in in_parts:
                engine.materialise(run, backlog.known_days, part)
    else:
        alerting.after_run(run.settings, run.say, failed=False)
    return summarise(run, imported, days)
