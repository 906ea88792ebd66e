"""`freemind triage`"""

import json
from typing import Annotated

import typer

from freemind_dagster.cli.editable import copy_to_edit
from freemind_dagster.cli.options import AsJson, with_settings
from freemind_dagster.cli.output import harmless, print_json_list, say
from freemind_dagster.desk.triage import ENGLISH, reasons
from freemind_dagster.domain import flags
from freemind_dagster.domain.days import parse_day
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.text import readable
from freemind_dagster.domain.tweet import DAY_ZONE, byline
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import coverage, customers, published_tables
from freemind_dagster.storage.rows import Row


@with_settings()
def triage(
    settings: Settings,
    day: Annotated[str | None, typer.Argument(metavar="DAY", help="As YYYY-MM-DD, in Paris.")] = None,
    customer: Annotated[str | None, typer.Option(metavar="HANDLE", help="Instead, one customer's history.")] = None,
    unanswered: Annotated[bool, typer.Option("--unanswered", help="Hide the tweets that have a reply.")] = False,
    as_json: AsJson = False,
    copy_flags: Annotated[bool, typer.Option("--copy-flags", help="Copy the word lists to the home, to edit.")] = False,
) -> None:
    """List a day's customer tweets, most urgent first."""
    home = Home(settings.home)
    if [day is not None, customer is not None, copy_flags].count(True) != 1:
        raise InputError("Give a day, such as `freemind triage 2024-07-19`, or else --customer or --copy-flags.")
    if copy_flags:
        print(f"Edit {copy_to_edit(home, flags.SHIPPED)}. The next `freemind run` applies it to every day.")
        return
    tweets = _of_day(home, day, settings.gap_days) if day is not None else _of_customer(home, customer or "")
    shown = [tweet for tweet in tweets if not (unanswered and tweet["first_reply_at"])]
    if tweets and not shown:
        say("Each of these tweets has a reply.")
    if as_json:
        print_json_list(
            {"rank": rank, **{name: value for name, value in tweet.items() if name != "extra"}}
            | {"flag_words": json.loads(tweet["flag_words"]), "reason": _reason(tweet)}
            for rank, tweet in enumerate(shown, start=1)
        )
        return
    for rank, tweet in enumerate(shown, start=1):
        author = byline(tweet["screen_name"], "(no author)")
        heading = f"{tweet['id']}  {author}  {tweet['created_at'].astimezone(DAY_ZONE):%Y-%m-%d %H:%M}"
        lines = (heading, _reason(tweet), " ".join(readable(tweet).split()))
        print(f"{rank:>3}. " + "\n     ".join(map(harmless, lines)), end="\n\n")


def _reason(tweet: Row) -> str:
    return "; ".join(reasons(tweet, ENGLISH).values()).replace("\u00a0", " ")


def _of_day(home: Home, text: str, gap_days: int) -> list[Row]:
    day = parse_day(text)
    with published_tables.published(home) as db:
        tweets, covered = customers.by_urgency(db, day), coverage.of(db, gap_days)
    if gap := covered.gap_of(day):
        say(f"{day} is in a gap: the export has no customer tweet from {gap.first} to {gap.last}.")
    elif not tweets:
        span = f" The export goes from {covered.first} to {covered.last}." if covered.first <= covered.last else ""
        say(f"No customer tweet on {day}.{span}")
    return tweets


def _of_customer(home: Home, handle: str) -> list[Row]:
    with published_tables.published(home) as db:
        tweets = customers.history(db, handle)
    if not tweets:
        say(f"No customer tweet by {handle}.")
    return tweets
