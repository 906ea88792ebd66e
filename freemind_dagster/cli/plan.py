"""`freemind plan`"""

import shutil
import time
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from freemind_dagster.agents.estimate import DryLabeller, Estimate
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.cli.materialise import locked_run
from freemind_dagster.cli.options import FLAGS, FirstDay, LastDay, parse_window, with_settings
from freemind_dagster.cli.output import print_facts, say, to_json
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.pipeline import importing, inbox, labelling, steps
from freemind_dagster.pipeline.progress import counted, duration
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import Settings
from freemind_dagster.storage import changes, labels
from freemind_dagster.storage.answers import copy_journal
from freemind_dagster.storage.files import wal_of
from freemind_dagster.storage.home import Home


@with_settings(*FLAGS)
def plan(
    settings: Settings,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Exports to count in.")] = None,
    relabel: Annotated[bool, typer.Option("--relabel", help="Plan a run with --relabel.")] = False,
    first: FirstDay = None,
    last: LastDay = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Count the requests, tokens and time that the same `run` would take. Stores nothing, and asks no model."""
    window, options = parse_window(first, last), importing.read_options(settings)
    if not files and not inbox.new_files(Home(settings.home), options):
        Home(settings.home).require()
    # The run's own steps, on a copy of the home: nothing else could agree with it on every rule.
    with TemporaryDirectory(prefix="freemind-plan-") as folder:
        copy = _copy(Home(settings.home), Home(Path(folder)))
        with locked_run(settings.model_copy(update={"home": copy.root}), relabel=relabel, window=window) as run:
            importing.import_files(copy, files or (), options, say)
            inbox.import_inbox(copy, options, say)
            estimate = _rehearse(run)
            with copy.warehouse.read() as db:
                left_alone, _ = labels.left_alone(db, run.labeller.name)
    counts = {name: run.tally[name] for name in ("days", "labelled", "labelled_by_rule")} | {"left_alone": left_alone}
    if as_json:
        print(to_json(counts | asdict(estimate)))
    else:
        print_facts([("Labeller", run.labeller.name), *_facts(counts, estimate)])


def _copy(home: Home, copy: Home) -> Home:
    """The databases are copied. Files that are only read, or replaced whole, are linked."""
    copy.create()
    if home.warehouse.exists():
        with home.warehouse.read():  # keeps a run from writing meanwhile
            if wal_of(home.warehouse.path).exists():
                shutil.copyfile(wal_of(home.warehouse.path), wal_of(copy.warehouse.path))
            shutil.copyfile(home.warehouse.path, copy.warehouse.path)  # last: closing it releases the lock
    if home.journal.path.exists():
        copy_journal(home.journal, copy.journal.path)
    for file in (*home.inbox.glob("*"), *home.sources.glob("*"), home.models):
        if file.exists():
            (copy.root / file.relative_to(home.root)).symlink_to(file)
    return copy


def _rehearse(run: Run) -> Estimate:
    dry = DryLabeller(run.labeller) if isinstance(run.labeller, LlmLabeller) else None
    run.labeller, run.say = dry or run.labeller, lambda _: None
    with run.home.warehouse.read() as db:
        days = run.window.select(changes.known_days(db) if run.relabel else changes.changed_days(db))
    started = time.monotonic()
    if days:
        for step in (steps.load_raw, steps.dedupe, steps.build_context):
            step(run, days)
        labelling.label_tweets(run, days, FIRST_LABELS)
        labelling.score_gravity(run, days)
    return dry.estimate() if dry else Estimate(seconds=time.monotonic() - started)


def _facts(counts: dict[str, int], estimate: Estimate) -> list[tuple[str, object]]:
    requests = f"{estimate.requests:,}"
    if estimate.requests_at_least < estimate.requests:
        requests += f" at most, {estimate.requests_at_least:,} at least (A5 is asked for useful tweets only)"
    if estimate.seconds is None:
        pace = (
            f"{duration(estimate.requests)} if the server answers one request a second. To measure it, label one day "
            "first, with `freemind run --from DAY --to DAY`"
        )
    else:
        pace = f"about {duration(estimate.seconds)} of labelling"
    facts: list[tuple[str, object]] = [
        ("Days", f"{counts['days']:,}"),
        (
            "To label",
            f"{counted(counts['labelled'], 'tweet')}; {counts['labelled_by_rule']:,} more are operator replies",
        ),
        ("Requests", requests),
        ("Spared", f"{estimate.cache_hits:,}, already in the journal or identical to another"),
        ("Tokens", f"about {estimate.prompt_tokens:,} read and {estimate.completion_tokens:,} written"),
        ("Time", pace),
    ]
    if counts["left_alone"]:
        facts.append(("Left alone", f"{counts['left_alone']:,} labelled otherwise; --relabel replaces them"))
    return facts
