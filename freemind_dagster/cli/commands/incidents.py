"""`freemind incidents`"""

import math
from typing import Annotated

import typer

from freemind_dagster.cli.options import FirstDay, LastDay, with_settings
from freemind_dagster.cli.output import print_json_list, print_table, say
from freemind_dagster.desk import wording
from freemind_dagster.domain.brief import Period
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import coverage, published_tables
from freemind_dagster.storage.queries.incidents import days_of, every
from freemind_dagster.storage.rows import Row


@with_settings()
def incidents(
    settings: Settings,
    first: FirstDay = None,
    last: LastDay = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects, with every column.")] = False,
) -> None:
    """List the incidents: bursts of customer tweets, local outages and notices."""
    window = Window.between(first, last)
    with published_tables.published(Home(settings.home)) as db:
        found, gaps = every(db, with_tweets=as_json), coverage.gaps(db, settings.gap_days)
    found = [row for row in found if window.select(days_of(row))]
    if as_json:
        print_json_list(found)
    elif found:
        print_table(("start", "hours", "looks like", "customers", "peak", "usual", "panne", "title"), map(_line, found))
    else:
        print("No incident.")
    for gap in gaps:
        if window.select(Period(first=gap.first, last=gap.last).days):
            say(f"Gap: no customer tweet from {gap.first} to {gap.last}, so no incident can be seen there.")


def _line(row: Row) -> tuple[object, ...]:
    return (
        f"{row['started_at'].astimezone(DAY_ZONE):%Y-%m-%d %H:%M}",
        math.ceil((row["ended_at"].timestamp() - row["started_at"].timestamp()) / 3600),
        *(row[name] for name in ("kind", "authors", "peak_authors", "expected_authors")),
        f"{row['panne_share']:.0%}",
        row["title"] or wording.title(row),
    )
