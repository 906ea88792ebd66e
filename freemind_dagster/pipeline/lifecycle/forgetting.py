"""Erasing tweets from the home and from Dagster's history."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.lifecycle import changed_days, older_journal, retention
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import stored_rows
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.order import AFTER_LABELS, BEFORE_LABELS
from freemind_dagster.settings import Settings
from freemind_dagster.storage import files, sources
from freemind_dagster.storage.erasure import warehouse_rows
from freemind_dagster.storage.erasure.redaction import Redaction
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports
from freemind_dagster.storage.journal.forgotten import Forgotten
from freemind_dagster.storage.warehouse.steps import tweet_context


@dataclass
class Traces:
    """Where something that is to be forgotten is."""

    forgotten: Forgotten
    """What was asked, and each tweet that this turned out to cover."""
    authors: dict[str, str | None] = field(default_factory=dict)
    """The handle of each tweet that goes, by its id."""
    sources: dict[str, Redaction] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    """Withdrawn sources that are damaged. They can't be searched, so they go whole."""
    inbox: list[Path] = field(default_factory=list)
    neighbours: set[str] = field(default_factory=set)
    """The tweets that stay, and whose context or metadata shows one that goes."""

    def __bool__(self) -> bool:
        return bool(self.sources or self.unreadable or self.inbox)

    @property
    def ids(self) -> Collection[str]:
        return self.authors.keys()


def find(home: Home, wanted: Forgotten, say: Say) -> Traces:
    """From the sources, since the tables lack the rows of a withdrawn import."""
    readable, unreadable = stored_rows.of_every_source(home, say)
    imported_on = {
        entry.sha256: entry.imported_at.astimezone(DAY_ZONE).date() for entry in reversed(imports.every(home.journal))
    }
    all_old = {sha256 for sha256, day in imported_on.items() if wanted.before and day < wanted.before}
    traces = Traces(wanted, unreadable=unreadable)
    # A tweet that goes takes its other copies, its retweets and its quotes with it, wherever they are.
    while True:
        found = {one: Redaction(traces.forgotten, one in all_old).apply(rows) for one, rows in readable.items()}
        for redaction in found.values():
            for tweet_id, handle in redaction.authors.items():
                traces.authors.setdefault(tweet_id, handle)
        wider = traces.forgotten.plus(tweet_ids=traces.ids, texts=(t for one in found.values() for t in one.texts))
        if wider == traces.forgotten:
            break
        traces.forgotten = wider
    traces.sources = {one: found[one] for one in found if found[one] or sources.is_half_redacted(home, one)}
    with home.warehouse.read() as db:
        traces.neighbours = tweet_context.neighbours_of(db, traces.ids)
    for redaction in traces.sources.values():
        traces.neighbours |= {one for one in redaction.neighbours | redaction.scrubbed if one not in traces.ids}
    held = {*traces.sources, *unreadable, *(one for one in readable if sources.is_redacted(home, one))}
    traces.inbox = [file for file in sorted(home.inbox.iterdir()) if file.is_file() and files.sha256(file) in held]
    return traces


def finish(settings: Settings, home: Home, engine: Engine, say: Say, traces: Traces | None = None) -> None:
    """Erase all that the journal or `retention_days` says to forget. If it is cut short, it can be done again.

    `traces` saves searching again, for a caller that has just done so under the same lock.
    """
    if not traces and not home.draft:  # the warehouse that a draft replaces would keep the tweets
        retention.request(home, settings)
    if forgotten.erasure_is_pending(home.journal):
        traces = traces or find(home, forgotten.load(home.journal), say)
        if traces:
            _erase(Run(settings, home, say, offline=True), traces)
        elif forgotten.history_is_pending(home.journal):  # an erasure that was cut short in its last moments
            forgotten.purge(home.journal)
        forgotten.finish_erasure(home.journal)
        older_journal.note(home)
    if forgotten.history_is_pending(home.journal):
        try:
            engine.erase_history(home)
            forgotten.finish_history(home.journal)
        except FreeMindError as error:
            say(f"Warning: Dagster's history of runs may still quote an erased tweet. {error}")


def _erase(run: Run, traces: Traces) -> None:
    """The sources change last: until then, they tell a later attempt what there is to erase."""
    home = run.home
    run.say(f"Erasing {counted(len(traces.ids), 'tweet')}")
    forgotten.begin_erasure(home.journal, traces.forgotten)
    redacted = {sha256: home.scratch / f"redacted-{sha256}.parquet" for sha256 in traces.sources}
    for sha256, found in traces.sources.items():
        Redaction(traces.forgotten, found.all_old).apply(sources.rows_of(home, sha256), redacted[sha256])
    forgotten.erase_entries(home.journal, traces.ids, traces.neighbours)
    with home.warehouse.write(roomy=True) as db:
        warehouse_rows.erase(db, traces.ids, traces.neighbours, redacted)
    # The published file must lose the tweets now, whether or not a model server is up. The days stay changed.
    backlog, (*steps, publish) = changed_days.backlog(home), (*BEFORE_LABELS, *AFTER_LABELS)
    with run.recorded():
        erasing = Engine((*steps, lambda *_: home.warehouse.compact(), publish))
        erasing.materialise(run, backlog.known_days, backlog.changed_days)
    # Again, since a reviewer could see the tweets until now.
    forgotten.erase_entries(home.journal, traces.ids, ())
    for file in (*traces.inbox, *home.state.glob("*.log")):  # in a log, the reader's warnings can quote tweets
        file.unlink(missing_ok=True)
    for sha256 in traces.unreadable:
        forgotten.erase_warnings(home.journal, sha256)
        sources.delete(home, sha256)
    for sha256, rows in redacted.items():
        forgotten.erase_warnings(home.journal, sha256)
        sources.keep_redacted(home, sha256, rows)
    forgotten.purge(home.journal)
