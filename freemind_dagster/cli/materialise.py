"""What the commands that change a home share: take the lock, materialise what changed, print a summary."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.cli.output import print_facts, say
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.window import Window
from freemind_dagster.pipeline import erasure, placement, upkeep
from freemind_dagster.pipeline.progress import counted
from freemind_dagster.pipeline.run import Run
from freemind_dagster.reports import tracking
from freemind_dagster.settings import Settings
from freemind_dagster.storage import changes, forgotten, labels, stats, tweets
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.imports import Import


@contextmanager
def locked_run(
    settings: Settings,
    *,
    relabel: bool = False,
    window: Window | None = None,
    before: Callable[[Home], None] | None = None,
) -> Iterator[Run]:
    """Hold the home's lock, with the warehouse level with the journal. `before` may first change either."""
    home = Home(settings.home)
    choose_labeller(settings, home)  # wrong model settings are refused before anything is stored
    placement.check_available(settings)
    if settings.mlflow_uri:
        tracking.check_available()
    try:
        with home.lock(say):
            if before:
                before(home)
            upkeep.catch_up(home, settings, say)
            if forgotten.erasure_is_pending(home.journal):
                erase(settings, home)
            yield Run(settings, home, say, relabel=relabel, window=window or Window())
    except KeyboardInterrupt:
        raise FreeMindError("Interrupted. What was done is kept, and `freemind run` goes on from there.") from None


def erase(settings: Settings, home: Home) -> None:
    from freemind_dagster.defs.instance import wipe_users_storage

    erasure.erase(Run(settings, home, say), wipe_users_storage)


def materialise(run: Run, imported: Sequence[Import] = ()) -> None:
    if run.relabel:
        with run.home.warehouse.write() as db:
            changes.mark_changed(db, run.window.select(changes.known_days(db)))
    backlog = upkeep.backlog(run.home)
    days = run.window.select(backlog.changed_days)
    if days or backlog.unpublished:
        say(f"Starting Dagster for {counted(len(days), 'changed day')}")
        from freemind_dagster.definitions import defs
        from freemind_dagster.defs.launch import launch

        launch(defs, run, backlog.known_days, days)
    elif not backlog.known_days and not run.home.published.exists():
        print(f"There are no tweets in {run.home.root}. Give `freemind run` an export, or drop one in its inbox/.")
        return
    else:
        print("Nothing to do: no day has changed" + (" in this period." if backlog.changed_days else "."))
    _summarise(run, imported)


def _summarise(run: Run, imported: Sequence[Import]) -> None:
    with run.home.warehouse.read() as db:
        loaded = tweets.loaded_imports(db)
        statuses = stats.status_counts(db)
        kept, stale = labels.left_alone(db, run.labeller.name)
        waiting = len(changes.changed_days(db))
    clean, duplicates, rejected = (
        sum(loaded[entry.id][column] for entry in imported) for column in ("tweets", "duplicates", "rejected")
    )
    by_model, by_rule = run.tally["labelled"], run.tally["labelled_by_rule"]
    facts: list[tuple[str, object]] = [
        ("Rows read", f"{clean + rejected:,}"),
        ("Duplicates", f"{duplicates:,}"),
        ("Rejected", f"{rejected:,}" + (" (see the table rejected_rows)" if rejected else "")),
        ("Labelled", f"{by_model + by_rule:,} ({by_model:,} by {run.labeller.model}, {by_rule:,} operator replies)"),
    ]
    if restored := run.tally["restored_utile"]:
        facts.append(("Restored", f"{restored:,} with the paid labels that the journal holds"))
    if run.published and (usage := run.labeller.usage()):
        facts.append(("Requests", f"{usage['requests']:,} sent, {usage['cache_hits']:,} answered from the journal"))
        facts += _cascade_facts(usage)
    if kept:
        facts.append(("Left alone", f"{kept:,} labelled otherwise, {stale:,} of them stale; --relabel replaces them"))
    if waiting:
        facts.append(("Waiting", f"{counted(waiting, 'changed day')}, for a later run"))
    checked = ", ".join(f"{statuses.get(status, 0):,} {status}" for status in ("ok", "warn", "fail"))
    facts.append(("Checked", f"{counted(sum(statuses.values()), 'tweet')} in all: {checked}"))
    facts.append(("Results", f"{run.home.published} (table tweets_enriched)"))
    print_facts(facts)


def _cascade_facts(usage: Mapping[str, float | None]) -> list[tuple[str, object]]:
    if (saved := usage.get("requests_saved")) is None:
        return []
    share = saved / max(saved + (usage["requests"] or 0), 1)
    facts: list[tuple[str, object]] = [("Cascade", f"{saved:,} requests saved by the built-in labeller ({share:.0%})")]
    if audited := usage.get("audited_tweets"):
        agreements = ", ".join(f"{label} {usage[f'audited_{label}']:.2f}" for label in LABELS)
        facts.append(("Audit", f"agreement with the LLM, estimated on {audited:,} fresh tweets: {agreements}"))
    return facts
