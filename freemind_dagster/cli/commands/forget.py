"""`freemind forget`"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from freemind_dagster.cli.options import Yes, confirm, with_settings
from freemind_dagster.cli.output import print_facts, say
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.domain.days import parse_day
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.ingest.id_forms import status_id
from freemind_dagster.pipeline.lifecycle import forgetting, operations
from freemind_dagster.settings import Settings
from freemind_dagster.storage.erasure.accounts import Account, Identity
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten, imports

_LISTED = 10


@with_settings()
def forget(
    settings: Settings,
    author: Annotated[
        str | None, typer.Option(metavar="HANDLE", help="The person's handle, with or without @.")
    ] = None,
    yes: Yes = False,
    user_id: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="The person's user id, when several have had the handle.")
    ] = None,
    tweet: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A tweet's id or address. May be repeated.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DAY", help="Every tweet from before this day, in Paris: YYYY-MM-DD.")
    ] = None,
) -> None:
    """Erase a person's tweets, some tweets or the oldest ones for good, and keep them out of later imports."""
    request = operations.Request(
        author,
        user_id or (),
        [_tweet_id(one) for one in tweet or ()],
        None if before is None else parse_day(before, "--before"),
    )
    kinds = sum((author is not None or bool(user_id), bool(tweet), before is not None))
    if kinds != 1:  # together, they could be taken for "this person's tweets before that day"
        raise InputError("Say what to forget with one of --author HANDLE, --tweet ID and --before DAY.")
    home = Home(settings.home)
    whom = "these tweets" if tweet else f"tweets from before {before}" if before else "this person"

    def ask(identity: Identity | None, traces: forgetting.Traces) -> None:
        if traces:
            _print_plan(home, request, identity, traces)
            confirm("Erase this for good?", yes)
        else:
            print(f"No {f'tweet by {author}' if author else 'such tweet'} is in {home.root}.")
            if identity and identity.others:
                print_facts(_people(identity))
            confirm(f"Keep {whom} out of later imports?", yes)

    traces, summary = operations.forget(settings, DagsterEngine(settings), say, request, ask)
    if traces:
        print(f"Erased {counted(len(traces.ids), 'tweet')}. Later imports will leave {whom} out.")
        if summary:
            show_summary(summary, settings)
        else:
            print("The next `freemind run` relabels the tweets whose context has changed.")


def _tweet_id(given: str) -> str:
    tweet_id = status_id(given) or given.strip()
    if not tweet_id or re.fullmatch(r"\d+([\s,;]+\d+)+", tweet_id):
        raise InputError(f"--tweet: {given!r} is not a tweet's id. Give --tweet once for each.")
    return tweet_id


def _print_plan(home: Home, request: operations.Request, identity: Identity | None, traces: forgetting.Traces) -> None:
    handles = Counter(f"@{handle}" if handle else "an unknown author" for handle in traces.authors.values())
    authors = _some([f"{count:,} from {handle}" for handle, count in handles.most_common()])
    names = {entry.sha256: entry.name for entry in imports.every(home.journal)}
    absent = [one for one in request.tweet_ids if one not in traces.ids]
    kept = [str(file) for file in sorted(home.kept.glob("*.duckdb"))]
    print("This will erase, from every table:")
    facts = [
        *_people(identity),
        ("Tweets", f"{len(traces.ids):,} ({authors}), retweets of them included" if authors else "none"),
        ("Not in the home", _some(absent)),
        ("Contexts", f"their text in the context or the metadata of {counted(len(traces.neighbours), 'other tweet')}"),
        (
            "Sources",
            "their rows in the copies of " + (_some([names.get(one, one) for one in traces.sources]) or "no file"),
        ),
        ("Damaged sources", _some([f"all of {names[one]}, which is withdrawn" for one in traces.unreadable])),
        ("Journal", f"{forgotten.count_entries(home.journal, traces.ids):,} entries"),
        ("Inbox", ", ".join(file.name for file in traces.inbox) or "no file"),
        ("Dagster", "whatever its history of runs quotes"),
        ("Not erased", ", ".join(["other people's tweets that mention them", "files outside the home", *kept])),
    ]
    print_facts([fact for fact in facts if fact[1]])


def _people(identity: Identity | None) -> list[tuple[str, str]]:
    if not identity:
        return []
    spared = "is another account, and stays. --user-id forgets it"
    return [
        *(("Account", _describe(one)) for one in identity.accounts),
        *(("Same handle", f"{_describe(one)} {spared}") for one in identity.others),
    ]


def _describe(account: Account) -> str:
    return f"@{account.handle} (user id {account.user_id}, {account.first:%Y-%m-%d} to {account.last:%Y-%m-%d})"


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else "")
