"""Erasing a person's tweets from the home and from Dagster's history."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.tweet import Tweet
from freemind_dagster.pipeline.lifecycle import changed_days, importing, recovery, stored_rows
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.order import AFTER_LABELS, BEFORE_LABELS
from freemind_dagster.settings import Settings
from freemind_dagster.storage import files, parsed_rows, sources
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.journal.forgotten import People
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.warehouse.steps import labels, tweet_context


@dataclass
class Traces:
    """Where some people's tweets are."""

    ids: set[str] = field(default_factory=set)
    handles: Counter[str] = field(default_factory=Counter)
    sources: dict[str, Import] = field(default_factory=dict)
    inbox: list[Path] = field(default_factory=list)
    neighbours: set[str] = field(default_factory=set)


def find(home: Home, people: People, say: Say) -> Traces:
    """From the sources, since the tables lack the rows of a withdrawn import."""
    traces = Traces()
    for entry in imports.latest_of_each_file(home.journal):
        if entry.withdrawn and sources.is_gone(home, entry.sha256):
            continue
        if sources.is_half_redacted(home, entry.sha256):
            traces.sources[entry.sha256] = entry
        for row in filter(people.wrote, parsed_rows.read(stored_rows.require(home, entry, say))):
            traces.sources[entry.sha256] = entry
            if isinstance(row, Tweet) and row.id not in traces.ids:
                traces.ids.add(row.id)
                traces.handles[row.screen_name] += 1
    traces.inbox = [
        file for file in sorted(home.inbox.iterdir()) if file.is_file() and files.sha256(file) in traces.sources
    ]
    with home.warehouse.read() as db:
        traces.neighbours = tweet_context.neighbours_of(db, traces.ids)
    return traces


def finish(settings: Settings, home: Home, engine: Engine, say: Say) -> None:
    """Erase everybody whom the journal says to forget. If it is cut short, it can be done again from the start.

    Dagster's history can't be deleted while Dagster uses it. The tables don't wait for that.
    """
    if forgotten.history_is_pending(home.journal):
        try:
            engine.erase_history(home)
            forgotten.finish_history(home.journal)
        except FreeMindError as error:
            say(f"Warning: Dagster's history of runs may still quote a forgotten person. {error}")
    if forgotten.erasure_is_pending(home.journal):
        _erase(Run(settings, home, say, offline=True))


def _erase(run: Run) -> None:
    home = run.home
    traces = find(home, forgotten.load(home.journal), run.say)
    forgotten.erase_entries(home.journal, traces.ids, traces.neighbours)
    with home.warehouse.write() as db:
        labels.drop_raw_answers(db, traces.neighbours)
    for file in traces.inbox:
        file.unlink()
    for sha256 in traces.sources:
        kept = home.scratch / "redacted.parquet"
        importing.write_rows(home, parsed_rows.read(sources.rows_of(home, sha256)), kept, run.say)
        sources.keep_redacted(home, sha256, kept)
    for log in home.state.glob("*.log"):  # the reader's warnings can quote tweets
        log.unlink()
    recovery.reload(home, run.say)
    changed_days.note_changes(home, run.settings)
    home.warehouse.compact()
    # The published file must lose the tweets now, whether or not a model server is up. The days stay changed.
    days = changed_days.backlog(home).known_days
    with run.recorded():
        Engine((*BEFORE_LABELS, *AFTER_LABELS)).materialise(run, days, days)
    forgotten.finish_erasure(home.journal)
