"""Erasing a person's tweets from the home and from Dagster's history."""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from freemind_dagster.domain.tweet import Tweet
from freemind_dagster.pipeline import direct, importing, upkeep
from freemind_dagster.pipeline.changes import note_changes
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage import context, files, forgotten, imports, labels
from freemind_dagster.storage.forgotten import People
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.imports import Import


@dataclass
class Traces:
    """Where some people's tweets are."""

    ids: set[str] = field(default_factory=set)
    handles: Counter[str] = field(default_factory=Counter)
    sources: dict[str, Import] = field(default_factory=dict)
    inbox: list[Path] = field(default_factory=list)
    neighbours: set[str] = field(default_factory=set)


def find(home: Home, people: People) -> Traces:
    """From the sources, since the tables lack the rows of a withdrawn import."""
    traces = Traces()
    for entry in imports.every(home.journal):
        if entry.withdrawn and not any(file.exists() for file in home.source_files(entry.sha256)):
            continue
        if all(file.exists() for file in home.source_files(entry.sha256)):  # an erasure stopped between the two
            traces.sources[entry.sha256] = entry
        for row in filter(people.wrote, importing.source_rows(home, entry)):
            traces.sources[entry.sha256] = entry
            if isinstance(row, Tweet) and row.id not in traces.ids:
                traces.ids.add(row.id)
                traces.handles[row.screen_name] += 1
    traces.inbox = [
        file for file in sorted(home.inbox.iterdir()) if file.is_file() and files.sha256(file) in traces.sources
    ]
    with home.warehouse.read() as db:
        traces.neighbours = context.neighbours_of(db, traces.ids)
    return traces


def erase(run: Run, wipe_elsewhere: Callable[[Home], None]) -> None:
    """Erase everybody whom the journal says to forget. If it is cut short, it can be done again from the start.

    `wipe_elsewhere` deletes the history of runs when Dagster keeps it outside the home.
    """
    home = run.home
    with home.own_dagster():
        traces = find(home, forgotten.load(home.journal))
        forgotten.erase_entries(home.journal, traces.ids, traces.neighbours)
        with home.warehouse.write() as db:
            labels.drop_raw_answers(db, traces.neighbours)
        for file in traces.inbox:
            file.unlink()
        for entry in traces.sources.values():
            _redact(run, entry)
        shutil.rmtree(home.dagster / "history", ignore_errors=True)  # previews and samples quote tweets
        for log in home.state.glob("*.log"):  # so can the reader's warnings
            log.unlink()
    upkeep.reload(home, run.say)
    note_changes(home, run.settings)
    home.warehouse.compact()
    # The published file must lose the tweets now, whether or not a model server is up.
    direct.materialise(run, upkeep.backlog(home).known_days, label=False)
    wipe_elsewhere(home)
    forgotten.finish_erasure(home.journal)


def _redact(run: Run, entry: Import) -> None:
    copy, redacted = run.home.source_files(entry.sha256)
    rows = run.home.scratch / "redacted.parquet"
    importing.parse(run.home, importing.source_rows(run.home, entry), rows, run.say)
    files.move(rows, redacted)
    copy.unlink(missing_ok=True)
