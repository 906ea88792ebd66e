"""`freemind cases`"""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import typer

from freemind_dagster.cli.decided import publish_days
from freemind_dagster.cli.editable import copy_to_edit
from freemind_dagster.cli.options import AsJson, with_settings
from freemind_dagster.cli.output import harmless, print_facts, print_json_list, print_table, say, to_json
from freemind_dagster.desk.cases import actions, drafts, public_reply, queue, templates
from freemind_dagster.domain.cases import STATUSES
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.text import readable
from freemind_dagster.domain.tweet import DAY_ZONE, byline
from freemind_dagster.review.reviewer import default_reviewer
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import cases as stored
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.rows import Row

cases = typer.Typer(help="List the queue of customers' cases, and work on them.", invoke_without_command=True)

CaseId = Annotated[str, typer.Argument(metavar="CASE_ID", help="Or the id of one of its tweets.")]
Incident = Annotated[str | None, typer.Option(metavar="ID", help="The cases of this incident.")]
View = Annotated[
    str, typer.Option(metavar="|".join(stored.VIEWS), help="`missed` lapsed and never got a reply.", show_default=True)
]
Limit = Annotated[int | None, typer.Option(min=1, max=10**9, help="How many to list.")]
_SHOWN = 50


def _list(
    settings: Settings,
    context: typer.Context,
    view: View = "queue",
    incident: Incident = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List the queue, most urgent first."""
    if context.invoked_subcommand:
        if (view, incident, limit, as_json) != ("queue", None, None, False):
            raise InputError(f"Put the options after `{context.invoked_subcommand}`.")
        return
    if view not in stored.VIEWS:
        raise InputError(f"--view {view!r}: choose from {', '.join(stored.VIEWS)}.")
    with stored.desk(settings, default_reviewer(settings)) as desk:
        _require_incident(desk, incident)
        rows = desk.listed(view, incident=incident, limit=limit or (None if as_json else _SHOWN))
        count = desk.counts(incident=incident)[view]
    if as_json:
        print_json_list(rows)
        return
    if rows:
        print_table(("case_id", "customer", "priority", "status", "owner", "due", "reason"), map(_line, rows))
    say(f"{len(rows)} of {counted(count, 'case')}." if len(rows) < count else f"{counted(count, 'case')}.")


cases.callback()(with_settings("reviewer")(_list))
cases.command("list")(with_settings("reviewer")(_list))


def _line(case: Row) -> tuple[object, ...]:
    due = _time(case["due_at"]) + " late" * case["late"] if case["status"] == "ouvert" else ""
    who = byline(case["screen_name"], "unknown")
    return case["case_id"], who, case["priority"], case["status"], case["owner"] or "", due, case["reason"]


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(DAY_ZONE):%Y-%m-%d %H:%M}"


def _require_incident(desk: stored.Desk, incident: str | None) -> None:
    if incident is not None and not desk.incident(incident):
        raise InputError(f"There is no incident {incident!r}. `freemind incidents` lists them.")


def _dossier(settings: Settings, name: str) -> queue.Dossier:
    with stored.desk(settings) as desk:
        return queue.dossier(desk, queue.require(desk, name))


@cases.command()
@with_settings()
def show(
    settings: Settings,
    case_id: CaseId,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object.")] = False,
) -> None:
    """Show a case with its thread and its history."""
    found = _dossier(settings, case_id)
    case = found.case
    if as_json:
        thread = [
            {name: row[name] for name in ("id", "created_at", "screen_name", "full_text")} for row in found.thread
        ]
        print(to_json(case | {"thread": thread, "history": found.history}))
        return
    names = ("case", "customer", "priority", "status", "owner", "due", "reason", "place", "incident", "other cases")
    values = (*_line(case), case["place"], case["incident_id"], ", ".join(one["case_id"] for one in found.others))
    print_facts([(name, value) for name, value in zip(names, values, strict=True) if value not in (None, "")])
    for tweet in found.thread:
        heading = f"{_time(tweet['created_at'])}  {tweet['id']}  {byline(tweet['screen_name'], 'unknown')}"
        print(f"\n{harmless(heading)}\n    {harmless(' '.join(readable(tweet).split()))}")
    for action in found.history:
        print(f"\n{_time(action['acted_at'])}  {harmless(_in_words(action))}")


def _in_words(action: Row) -> str:
    fields = [f"{name} {action[name] or 'nobody'}" for name in ("status", "owner", "note") if action[name] is not None]
    return f"{action['actor']}: {'; '.join([action['move']] * (action['move'] != 'set') + fields)}"


@cases.command("set")
@with_settings("reviewer")
def set_(
    settings: Settings,
    case_ids: Annotated[list[str] | None, typer.Argument(metavar="CASE_ID...", help="One case, or several.")] = None,
    status: Annotated[str | None, typer.Option(metavar="|".join(STATUSES))] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help='Who gets it; "" for nobody.')] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Added to its history.")] = None,
    incident: Annotated[str | None, typer.Option(metavar="ID", help="Instead, this incident's queued cases.")] = None,
) -> None:
    """Set a case's state or owner, or add a note."""
    if bool(case_ids) == (incident is not None):
        raise InputError("Give the id of a case, or else --incident.")
    with stored.desk(settings) as desk:
        _require_incident(desk, incident)
        named = [queue.require(desk, name) for name in case_ids] if case_ids else desk.listed(incident=incident)
    journal, actor = Home(settings.home).journal, default_reviewer(settings)
    chosen = {case["case_id"]: case for case in (named if case_ids else queue.together(named, actor))}
    if incident and (apart := [case["case_id"] for case in named if case["case_id"] not in chosen]):
        say(f"Left as they are, being urgent or somebody else's: {' '.join(apart)}")
    outcome = actions.change(journal, [*chosen.values()], actor, desk.seen, status=status, owner=owner, note=note)
    for case in map(chosen.__getitem__, outcome.done):
        if owner is not None and case["owner"] not in (None, owner):
            say(f"Warning: {case['case_id']} was owned by {case['owner']}.")
    _conclude(settings, outcome, lambda done: f"{counted(len(done), 'case')} changed.")


@cases.command()
@with_settings("reviewer")
def take(settings: Settings, case_id: CaseId) -> None:
    """Become a case's owner, unless somebody else is."""
    actor = default_reviewer(settings)
    with stored.desk(settings) as desk:
        case = queue.require(desk, case_id)
    if case["owner"] and case["owner"].lower() != actor.lower():
        raise FreeMindError(
            f"{case['case_id']} is owned by {case['owner']}. `freemind cases set --owner` hands it over."
        )
    outcome = actions.change(Home(settings.home).journal, [case], actor, desk.seen, owner=actor)
    _conclude(settings, outcome, lambda done: f"{done[0]} is owned by {actor}.")


@cases.command()
@with_settings("reviewer")
def split(
    settings: Settings,
    case_id: CaseId,
    tweet_ids: Annotated[list[str], typer.Argument(metavar="TWEET_ID...", help="The tweets that leave it.")],
) -> None:
    """Make a case of their own of some of a case's tweets."""
    with stored.desk(settings) as desk:
        case = queue.require(desk, case_id)
    outcome = actions.split(Home(settings.home).journal, case, tweet_ids, default_reviewer(settings), desk.seen)
    _conclude(settings, outcome, lambda done: f"The new case is {done[-1]}.")


@cases.command()
@with_settings("reviewer")
def merge(
    settings: Settings,
    case_id: CaseId,
    other_id: Annotated[str, typer.Argument(metavar="OTHER_ID", help="The case that joins it.")],
) -> None:
    """Make one case of two."""
    with stored.desk(settings) as desk:
        case, other = queue.require(desk, case_id), queue.require(desk, other_id)
    outcome = actions.merge(Home(settings.home).journal, case, other, default_reviewer(settings), desk.seen)
    _conclude(settings, outcome, lambda done: f"{other['case_id']} is now part of {done[0]}.")


def _conclude(settings: Settings, outcome: actions.Outcome, sentence: Callable[[list[str]], str]) -> None:
    home = Home(settings.home)
    if outcome.done or not outcome.conflicts:
        print(harmless(sentence(outcome.done)))
    if home.is_busy():
        say("A run is under way. The queue shows the change now, and freemind.duckdb will after the next run.")
    elif outcome.done:
        publish_days(settings, current_tables.unpublished_days(home))
    if outcome.conflicts:
        theirs = "; ".join(f"{action['case_id']} ({_in_words(action)})" for action in outcome.conflicts)
        raise FreeMindError(f"Somebody has just changed these, so they were left as they are: {theirs}.")


@cases.command()
@with_settings("backend", "base_url", "model")
def draft(
    settings: Settings,
    case_id: CaseId,
    template: Annotated[bool, typer.Option("--template", help="Don't ask the LLM.")] = False,
) -> None:
    """Print a draft reply, and the link that opens it in X. Nothing is posted."""
    found = _dossier(settings, case_id)
    reply = drafts.from_template(settings, found)
    try:
        reply = reply if template else drafts.write(settings, found, ask=True)
    except FreeMindError as error:
        say(f"Warning: this is the template. {error}")
    if reply.refused:
        say(f"Warning: this is the template. The model's draft {' and '.join(one.english for one in reply.refused)}.")
    print(*map(harmless, reply.text.splitlines()), sep="\n")
    if link := public_reply.link(found.case["tweet_ids"][-1], reply.text):
        print(f"\n{link}")


@cases.command("templates")
@with_settings()
def copy_templates(settings: Settings) -> None:
    """Copy the templates of replies to the home, to edit."""
    print(f"Edit {copy_to_edit(Home(settings.home), templates.SHIPPED)}. The next draft uses it.")
