"""`freemind review`"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import typer

from freemind_dagster.cli.decided import publish_days
from freemind_dagster.cli.options import AsJson, FirstDay, LastDay, with_settings
from freemind_dagster.cli.output import harmless, print_json_list, print_table, say
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.labels import ADAPTERS, LABELS, VALUES, Label, Labels, Value
from freemind_dagster.domain.progress import counted
from freemind_dagster.review import cases, decisions, declared
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.review.reviewer import default_reviewer
from freemind_dagster.rules.findings import in_words
from freemind_dagster.settings import Settings, flag
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import debates, reviews
from freemind_dagster.storage.journal.reviews import Review
from freemind_dagster.storage.queries import current_tables, explorer, review_queue
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.rows import Row

review = typer.Typer(help="List the tweets worth a look, and decide their labels.", no_args_is_help=True)

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="One tweet, or several.")]
Note = Annotated[str | None, typer.Option(help="Kept with the decision.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace another reviewer's different decision.")]


def _values(label: Label) -> Any:
    return typer.Option(metavar="VALUE", help=", ".join(map(str, VALUES[label])).lower())


@review.command("list")
@with_settings("doubt_below", "reviewer")
def list_queue(
    settings: Settings,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 50,
    order: Annotated[str, typer.Option(metavar="|".join(review_queue.ORDERS))] = "value",
    first: FirstDay = None,
    last: LastDay = None,
    as_json: AsJson = False,
) -> None:
    """List the fails, warnings and doubtful labels, most valuable first."""
    if order not in review_queue.ORDERS:
        raise InputError(f"--order {order!r}: choose from {', '.join(review_queue.ORDERS)}.")
    window, home = Window.between(first, last), _home(settings)
    filters = Filters(first=window.first, last=window.last)
    skipped = decisions.skipped(home.journal, default_reviewer(settings))
    with current_tables.read(home) as db:
        queue = review_queue.read(db, settings.doubt_below, filters=filters, order=order, last=skipped, limit=limit)
    if as_json:
        print_json_list(queue.rows)
        return
    columns = ("id", "reason", "confidence", *LABELS, "full_text")
    short = [row | {"confidence": row["confidence"] and round(row["confidence"], 2)} for row in queue.rows]
    print_table(columns, ([*(row[name] for name in columns[:-1]), row["full_text"][:80]] for row in short))
    counts = ", ".join(f"{count:,} {reason}" for reason, count in queue.counts.items())
    say(f"{len(queue.rows):,} of {counted(sum(queue.counts.values()), 'tweet')} to review: {counts}.")
    if verdicts := debates.waiting(home.journal):
        say(f"{counted(len(verdicts), 'debate verdict')} to validate (`freemind debate ID`): {', '.join(verdicts)}.")


@review.command("set")
@with_settings("reviewer")
def set_labels(
    settings: Settings,
    ids: Ids,
    utile: Annotated[str | None, _values("utile")] = None,
    categorie: Annotated[str | None, _values("categorie")] = None,
    sentiment: Annotated[str | None, _values("sentiment")] = None,
    type_probleme: Annotated[str | None, _values("type_probleme")] = None,
    score_gravite: Annotated[str | None, typer.Option(metavar="SCORE", help="-10 to 10")] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A declared label, as in motif=coupure. Repeat it.")
    ] = None,
    note: Note = None,
    overwrite: Overwrite = False,
) -> None:
    """Record a decision and publish it. Labels that are not given are confirmed, or follow where the guide says so."""
    given = zip(LABELS, (utile, categorie, sentiment, type_probleme, score_gravite), strict=True)
    changes = {name: _parse(name, text) for name, text in given if text is not None}
    declarations = labels_toml.load(settings.home)
    values = declared.parse(declarations, label or ())
    rows = _rows(settings, ids)
    chosen = {}
    for tweet_id, row in rows.items():
        try:
            chosen[tweet_id] = amend(row, declared.with_usefulness(declarations, values, changes))
        except Unfit as error:
            raise InputError(f"Tweet {tweet_id}: {error}. Nothing was changed.") from None
    _decide(settings, chosen, rows, note, overwrite, values)


@review.command()
@with_settings("reviewer")
def accept(settings: Settings, ids: Ids, note: Note = None, overwrite: Overwrite = False) -> None:
    """Accept the proposal: the likeliest labels that break no rule."""
    rows = _rows(settings, ids)
    chosen = {}
    for tweet_id in rows:
        case = cases.load(Home(settings.home), settings.accounts, tweet_id)
        if not case or not (proposal := case.proposal()):
            raise InputError(f"Tweet {tweet_id} has no proposal. Give its labels with `freemind review set`.")
        chosen[tweet_id] = proposal
    _decide(settings, chosen, rows, note, overwrite)


@review.command()
@with_settings("reviewer")
def reset(settings: Settings, ids: Ids, note: Note = None, overwrite: Overwrite = False) -> None:
    """Go back to the machine's labels."""
    rows = _rows(settings, ids)
    _decide(settings, dict.fromkeys(rows), rows, note, overwrite)


@review.command()
@with_settings("reviewer")
def skip(settings: Settings, ids: Ids) -> None:
    """Send tweets to the end of your queue."""
    for tweet_id in _rows(settings, ids):
        decisions.skip(Home(settings.home).journal, tweet_id, default_reviewer(settings))


@review.command()
@with_settings("reviewer")
def undo(settings: Settings) -> None:
    """Take back your last decision, or batch of decisions."""
    home, reviewer = _home(settings), default_reviewer(settings)
    outcome = decisions.undo(home.journal, reviewer)
    if not outcome.saved and not outcome.conflicts:
        raise InputError(f"{reviewer} has no decision to undo. For somebody else's, give --reviewer.")
    print(f"Undone: {counted(len(outcome.saved), 'decision')}")
    with current_tables.read(home) as db:
        rows = explorer.labels_of(db, outcome.saved)
    publish_days(settings, [row["day"] for row in rows.values()])
    _refuse(outcome.conflicts, "Those decisions were left as they are.")


@review.command()
@with_settings()
def publish(settings: Settings) -> None:
    """Publish the decisions that freemind.duckdb lacks, and no other day's changes."""
    if days := current_tables.unpublished_days(_home(settings)):
        publish_days(settings, days)
    else:
        print("Every decision is published.")


def _home(settings: Settings) -> Home:
    home = Home(settings.home)
    home.require()
    return home


def _parse(label: Label, text: str) -> Value:
    with suppress(ValueError):
        value: Value = ADAPTERS[label].validate_python(text.strip().lower())
        return value
    allowed = "-10 to 10" if label == "score_gravite" else ", ".join(map(str, VALUES[label])).lower()
    raise InputError(f"{flag(label)} {text!r}: choose from {allowed}.")


def _rows(settings: Settings, ids: list[str]) -> dict[str, Row]:
    with current_tables.read(_home(settings)) as db:
        rows = explorer.labels_of(db, ids)
    if unknown := [tweet_id for tweet_id in ids if tweet_id not in rows]:
        raise InputError(f"No labelled tweet has the id {', '.join(unknown)}. `freemind review list` shows some.")
    return rows


def _decide(
    settings: Settings,
    chosen: Mapping[str, Labels | None],
    rows: Mapping[str, Row],
    note: str | None,
    overwrite: bool,
    values: Chosen | None = None,
) -> None:
    journal, reviewer = Home(settings.home).journal, default_reviewer(settings)
    seen = reviews.last_id(journal)
    if not overwrite:
        standing = [last for tweet_id in chosen for last in decisions.history(journal, tweet_id)[-1:]]
        theirs = [last for last in standing if last.source == "human" and last.reviewer != reviewer]
        differing = [last for last in theirs if decisions.differs(last, chosen[last.tweet_id], values or {})]
        _refuse(differing, "Nothing was changed. To replace it, add --overwrite.")
    outcome = decisions.decide(journal, chosen, reviewer=reviewer, seen=seen, note=note, declared=values)
    for tweet_id in outcome.saved:
        labels = chosen[tweet_id]
        print(
            harmless(
                f"{tweet_id}: {_in_words(labels, values or {}) if labels else 'back to the labels of the machine'}"
            )
        )
    publish_days(settings, [rows[tweet_id]["day"] for tweet_id in outcome.saved])
    _refuse(outcome.conflicts, "Those decisions were left as they are.")


def _in_words(labels: Labels, values: Chosen) -> str:
    return ", ".join([in_words(labels), *(f"{name}={value}" for name, value in values.items())])


def _refuse(conflicts: list[Review], next_step: str) -> None:
    if conflicts:
        lines = [
            f"{other.reviewer} decided tweet {other.tweet_id}: "
            + (f"{_in_words(other.labels, other.declared)}." if other.labels else "reset.")
            for other in conflicts
        ]
        raise FreeMindError("\n".join([*lines, next_step]))
