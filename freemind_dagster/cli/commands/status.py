"""`freemind status`"""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import harmless, print_facts, to_json
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.lifecycle.watching.status import Status, of
from freemind_dagster.settings import Settings


@with_settings()
def status(
    settings: Settings, as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False
) -> None:
    """Show how the home stands. The exit status is 1 when something needs a person."""
    found = of(settings)
    if as_json:
        plain = {
            "last_run": found.last_run and found.last_run.model_dump(),
            "refused_files": [{"name": name, "cause": cause} for name, cause in found.refused_files],
            "problems": found.problems,
        }
        print(to_json(asdict(found) | plain))
    else:
        print_facts(_facts(found))
        for problem in found.problems:
            print(f"Needs a person: {harmless(problem)}")
    raise typer.Exit(1 if found.problems else 0)


def _facts(found: Status) -> list[tuple[str, object]]:
    run, days = found.last_run, found.waiting_days
    outcome = run and ("under way" if found.running and not run.ended_at else run.status)
    return [
        ("Last run", f"{_moment(run.started_at)}, {outcome}, {counted(run.days, 'day')}" if run else "none"),
        ("Newest tweet", _moment(found.newest_tweet) if found.newest_tweet else "none"),
        ("Waiting days", f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"),
        ("Waiting files", ", ".join(found.waiting_files) or "none"),
        ("Refused files", ", ".join(name for name, _ in found.refused_files) or "none"),
        *([("Feed", "from X"), *found.feed.facts()] if found.feed else [("Feed", "off")]),
    ]


def _moment(at: datetime) -> str:
    return f"{at.astimezone(DAY_ZONE):%Y-%m-%d %H:%M}"
