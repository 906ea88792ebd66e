"""What can be done to a home. Each is the same stages, after a different first move."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path

from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import Summary
from freemind_dagster.ingest import Export
from freemind_dagster.pipeline.lifecycle import forgetting, importing, recovery
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.running import import_new, materialise, started
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.warehouse import staging


def run(
    settings: Settings,
    engine: Engine,
    say: Say,
    files: Sequence[Path] = (),
    *,
    relabel: bool = False,
    window: Window | None = None,
) -> Summary:
    """Import the files and the inbox, materialise what changed, and publish."""
    if not Home(settings.home).exists():
        for file in files:  # a wrong file must not leave a new home behind
            next(Export(file, importing.read_options(settings)).rows(), None)
    with started(settings, engine, say) as current:
        current.relabel, current.window = relabel, window or Window()
        return materialise(current, engine, import_new(current, files))


def publish_days(settings: Settings, engine: Engine, say: Say, days: Iterable[date]) -> Summary:
    """These days and no others, which may be waiting for hours of an LLM's work."""
    with started(settings, engine, say) as current:
        current.window = Window(only=frozenset(days))
        return materialise(current, engine)


def rebuild(settings: Settings, engine: Engine, say: Say) -> Summary:
    Home(settings.home).require()
    with started(settings, engine, say, lambda home: recovery.discard_warehouse(home, say)) as current:
        return materialise(current, engine)


def withdraw(settings: Settings, engine: Engine, say: Say, import_id: int) -> Summary:
    with started(settings, engine, say, lambda home: imports.withdraw(home.journal, import_id)) as current:
        return materialise(current, engine)


def forget(
    settings: Settings, engine: Engine, say: Say, author: str, confirm: Callable[[forgetting.Traces], None]
) -> tuple[forgetting.Traces, Summary | None]:
    """`confirm` is shown what would go, and raises to keep it.

    The tweets whose context has changed are labelled again at once only if that is free: then there is a summary.
    """
    Home(settings.home).require()
    with started(settings, engine, say) as current:
        home = current.home
        with home.warehouse.read() as db:
            people = forgotten.People.named([author], staging.user_ids(db, author))
        traces = forgetting.find(home, people, say)
        if not traces.sources:
            confirm(traces)
            forgotten.add(home.journal, people, erased=True)
            return traces, None
        with home.own_dagster():
            confirm(traces)
            forgotten.add(home.journal, people)
        forgetting.finish(settings, home, engine, say)
        if forgotten.history_is_pending(home.journal):
            raise FreeMindError("The tweets are erased from the tables, but not from Dagster's history of runs.")
        return traces, None if current.labeller.costly else materialise(current, engine)
