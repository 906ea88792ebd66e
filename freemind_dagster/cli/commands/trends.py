"""`freemind trends`"""

from collections.abc import Sequence
from dataclasses import asdict
from textwrap import shorten
from typing import Annotated

import typer

from freemind_dagster.cli.options import AsJson, FirstDay, LastDay, with_settings
from freemind_dagster.cli.output import harmless, print_json_list, print_table, say
from freemind_dagster.desk.trends import groups, new_value, rising, weeks
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import named
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.trends import Example, ValueWeek, by_value
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import coverage, current_tables

_WEEKS_SHOWN, _EXAMPLES_SHOWN, _TEXT_SHOWN = 8, 3, 160


@with_settings("gap_days", "doubt_below")
def trends(
    settings: Settings,
    label: Annotated[str, typer.Argument(metavar="[LABEL]", help="Such as motif, service or type_probleme.")] = "motif",
    first: FirstDay = None,
    last: LastDay = None,
    as_json: AsJson = False,
    show_groups: Annotated[
        bool, typer.Option("--groups", help="Instead, the recurring groups of tweets that fit no value well.")
    ] = False,
    adopt: Annotated[str | None, typer.Option(metavar="GROUP", help="Turn this group into a new value.")] = None,
    title: Annotated[str | None, typer.Option("--as", metavar="NAME", help="That value's name.")] = None,
    means: Annotated[str, typer.Option(metavar="TEXT", help="What it stands for, in a few words.")] = "",
) -> None:
    """Count each value of a label by week, and show what is rising beyond chance."""
    home, window = Home(settings.home), Window.between(first, last)
    if bool(adopt) != bool(title) or (means and not adopt):
        raise InputError('To turn a group into a value, give both, as in --adopt GROUP --as "Fuite de données".')
    if not current_tables.has_tweets(home):
        raise InputError(f"Nothing is published in {home.root} yet. Start with `freemind run FILE`.")
    with current_tables.read(home) as db:
        declaration = named(weeks.labels(db), label)
        if show_groups or adopt:
            recurring = groups.of(db, declaration, window, settings.doubt_below)
        else:
            most = None if as_json or first else _WEEKS_SHOWN
            found = weeks.of(db, declaration, coverage.of(db, settings.gap_days), window, most)
    if adopt and title:
        _adopt(home, label, recurring, adopt, title, means)
    elif show_groups:
        _show_groups(label, recurring, as_json)
    elif as_json:
        print_json_list(one.model_dump() for one in found)
    else:
        _show_weeks(label, found)


def _show_weeks(label: str, found: Sequence[ValueWeek]) -> None:
    if not (values := by_value(found)):
        print("No useful tweet on these days.")
        return
    rows = [[its[0].value, *(f"{one.tweets}{' ↑' * one.rising}" for one in its)] for its in values]
    days = ["(whole days)", *(one.days for one in values[0])]
    print_table([label, *(str(one.week) for one in values[0])], [*rows, days])
    rises = sorted((one for one in found if one.rising), key=lambda one: (one.week, one.customers), reverse=True)
    for one in rises:
        print(f"\nRising in the week of {one.week}: {one.value}, {one.customers} customers for {one.usual:g} usually")
        _show_examples(one.examples)
    if found[-1].usual is None:
        print(f"\nThe last week can't be judged: that takes a whole day, after {rising.FEWEST_WEEKS} weeks with data.")
    elif not any(one.week == found[-1].week for one in rises):
        print(f"\nNothing is rising beyond chance in the week of {found[-1].week}.")


def _show_groups(label: str, found: Sequence[groups.Group], as_json: bool) -> None:
    if as_json:
        print_json_list(asdict(group) | {"tweets": [one.model_dump() for one in group.tweets]} for group in found)
        return
    for group in found:
        size = f"{counted(len(group.tweets), 'tweet')} by {group.customers} customers"
        print(f"{group.name}: {size}, {group.first} to {group.last}\n  words: {', '.join(group.words)}")
        _show_examples(group.tweets[:_EXAMPLES_SHOWN])
        print()
    if found:
        say(f"To turn one into a value: freemind trends {label} --adopt {found[0].name} --as NAME")
    else:
        print(f"No subject recurs among the tweets that fit no value of {label}.")


def _show_examples(examples: Sequence[Example]) -> None:
    for one in examples:
        print(harmless(f"  {one.id}  {shorten(one.text, _TEXT_SHOWN, placeholder='…')}"))


def _adopt(home: Home, label: str, found: Sequence[groups.Group], name: str, title: str, means: str) -> None:
    group = next((one for one in found if one.name == name), None)
    if group is None:
        raise InputError(f"There is no group {name!r}. List them with `freemind trends {label} --groups`.")
    value = new_value.add(home, label, group, title, means, say)
    print(f"Added {value} to {label} in {home.root / labels_toml.NAME}, with {counted(len(group.tweets), 'example')}.")
    say("`freemind run` now labels every day with it.")
