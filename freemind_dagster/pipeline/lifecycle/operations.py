"""What can be done to a home. Each is the same stages, after a different first move."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.pipeline.lifecycle import changed_days, forgetting, older_journal, recovery, retention
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox, stored_rows
from freemind_dagster.pipeline.lifecycle.running import import_new, materialise, started
from freemind_dagster.settings import Settings
from freemind_dagster.storage.erasure import accounts
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.queries import copies
from freemind_dagster.storage.warehouse import changes


def run(
    settings: Settings,
    engine: Engine,
    say: Say,
    files: Sequence[Path] = (),
    *,
    relabel: bool = False,
    window: Window | None = None,
    columns: str | Mapping[str, str] | None = None,
    author: str | None = None,
) -> Summary:
    """Import the files and the inbox, materialise what changed, and publish. Only the files take the choices."""
    options = importing.read_options(settings).choosing(columns, author)
    if not files and (options.columns or options.author):
        raise InputError("--columns and --author say how to read a file: name it, even if it is in the inbox.")
    if not Home(settings.home).exists():
        for file in files:  # a wrong file must not leave a new home behind
            importing.check_file(file, options)
    with started(settings, engine, say) as current:
        current.relabel, current.window = relabel, window or Window()
        named = inbox.versions_among(current.home, files)
        imported = importing.import_files(current.home, files, options, say)
        inbox.note_read(current.home, named, options)
        return materialise(current, engine, imported + import_new(current))


def publish_days(settings: Settings, engine: Engine, say: Say, days: Iterable[date]) -> Summary:
    """These days and no others, which may be waiting for hours of an LLM's work."""
    with started(settings, engine, say) as current:
        current.window = Window(only=frozenset(days))
        return materialise(current, engine)


def rebuild(settings: Settings, engine: Engine, say: Say) -> Summary:
    """The warehouse in use stays until the new one is published."""
    Home(settings.home).require()
    with started(settings, engine, say, lambda home: recovery.start_draft(home, say), draft=True) as current:
        with current.home.warehouse.write() as db:
            changes.mark_unpublished(db)
        summary = materialise(current, engine)
        recovery.adopt_draft(current.home)
        return summary


def withdraw(settings: Settings, engine: Engine, say: Say, import_id: int) -> Summary:
    with started(settings, engine, say, lambda home: imports.withdraw(home.journal, import_id)) as current:
        return materialise(current, engine)


def prefer(settings: Settings, engine: Engine, say: Say, import_id: int) -> Summary:
    """Make an import's copies win, by moving behind it the imports that hide them, and those that follow these."""
    Home(settings.home).require()
    with started(settings, engine, say) as current:
        home, active = current.home, imports.active(current.home.journal)
        if import_id not in {entry.id for entry in active}:
            raise InputError(f"There is no import {import_id} to prefer. `freemind sources` lists them.")
        with home.warehouse.read() as db:
            differing = copies.differing(db, import_id)
        if not differing:
            say(f"Import {import_id} has no copy that differs from the one in use.")
            return materialise(current, engine)
        stored_rows.require_all(home, active, say)
        moved = [entry for entry in active if entry.id >= differing.kept_from[0] and entry.id != import_id]
        imports.move_last(home.journal, moved)
        recovery.catch_up(home, settings, say)
        return materialise(current, engine)


@dataclass(frozen=True)
class Request:
    """What to forget."""

    author: str | None = None
    user_ids: Sequence[str] = ()
    tweet_ids: Sequence[str] = ()
    before: date | None = None


def forget(
    settings: Settings,
    engine: Engine,
    say: Say,
    request: Request,
    confirm: Callable[[accounts.Identity | None, forgetting.Traces], None],
) -> tuple[forgetting.Traces, Summary | None]:
    """`confirm` is shown what would go, and raises to keep it.

    The tweets whose context has changed are labelled again at once only if that is free: then there is a summary.
    """
    if request.before and request.before > retention.today():
        raise InputError(f"--before: {request.before} is in the future, and would keep new tweets out of the home.")
    Home(settings.home).require()
    with started(settings, engine, say) as current:
        home, identity = current.home, None
        already = forgotten.load(home.journal)
        if request.author is not None or request.user_ids:
            readable, _ = stored_rows.of_every_source(home, say)
            identity = accounts.identify(readable.values(), request.author, request.user_ids, already.people)
        people = identity.people if identity else forgotten.NOBODY
        traces = forgetting.find(home, already.plus(people, tweet_ids=request.tweet_ids, before=request.before), say)
        confirm(identity, traces)
        forgotten.add(home.journal, people, tweet_ids=request.tweet_ids, before=request.before, erased=not traces)
        older_journal.note(home)
        if not traces:
            return traces, None
        forgetting.finish(settings, home, engine, say, traces)
        if (own_assets := engine.own_assets()) is not None:
            changed_days.note_own_assets(home, own_assets)
        if forgotten.history_is_pending(home.journal):
            raise FreeMindError("The tweets are erased from the tables, but not from Dagster's history of runs.")
        return traces, None if current.labeller.costly else materialise(current, engine)
