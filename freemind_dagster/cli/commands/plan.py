"""`freemind plan`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from freemind_dagster.cli.file_options import Author, Columns
from freemind_dagster.cli.options import FLAGS, FirstDay, LastDay, with_settings
from freemind_dagster.cli.output import print_facts, say, to_json
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.progress import counted, duration
from freemind_dagster.settings import Settings

if TYPE_CHECKING:
    from freemind_dagster.agents.estimate import Estimate


@with_settings(*FLAGS)
def plan(
    settings: Settings,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Exports to count in.")] = None,
    relabel: Annotated[bool, typer.Option("--relabel", help="Plan a run with --relabel.")] = False,
    first: FirstDay = None,
    last: LastDay = None,
    columns: Columns = None,
    author: Author = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Count the requests, tokens and time that the same `run` would take. Stores nothing, and asks no model."""
    from freemind_dagster.pipeline.lifecycle import planning

    found = planning.plan(
        settings, say, files or (), relabel=relabel, window=Window.between(first, last), columns=columns, author=author
    )
    counts = {name: getattr(found.summary, name) for name in ("days", "labelled", "labelled_by_rule", "left_alone")}
    if as_json:
        print(to_json(counts | asdict(found.estimate)))
    else:
        print_facts([("Labeller", found.labeller), *_facts(counts, found.estimate)])


def _facts(counts: dict[str, int], estimate: "Estimate") -> list[tuple[str, object]]:
    requests = f"{estimate.requests:,}"
    if estimate.requests_at_least < estimate.requests:
        why = (
            "the cascade decides after its sample" if estimate.cascade_sample else "A5 is asked for useful tweets only"
        )
        requests += f" at most, {estimate.requests_at_least:,} at least ({why})"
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
    if estimate.cascade_sample:
        facts.append(
            (
                "Cascade",
                f"a sample of {estimate.cascade_sample:,} tweets comes first; tokens and time assume no saving",
            )
        )
    elif estimate.requests_saved:
        facts.append(("Cascade", f"{estimate.requests_saved:,} more requests go to the built-in labeller"))
    if counts["left_alone"]:
        facts.append(("Left alone", f"{counts['left_alone']:,} labelled otherwise; --relabel replaces them"))
    return facts
