"""`freemind compare`"""

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from freemind_dagster.cli.options import LABELLING, with_settings
from freemind_dagster.cli.output import print_facts, print_table, say, to_json
from freemind_dagster.settings import Settings

if TYPE_CHECKING:
    from freemind_dagster.pipeline.comparison import Comparison

_TEXT_SHOWN = 70


@with_settings(*LABELLING, "brand", "competitors")
def compare(
    settings: Settings,
    sample: Annotated[int, typer.Option(min=1, metavar="N", help="How many customer tweets to label.")] = 200,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="A file to try in place of labels.toml.")] = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many changes to list.")] = 30,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object, with every change.")] = False,
) -> None:
    """Label a sample with other settings, and show what would change. Publishes nothing."""
    from freemind_dagster.pipeline import comparison

    found = comparison.compare(settings, sample, say, labels and labels.expanduser())
    if as_json:
        tables = {
            "labels": [one._asdict() for one in found.labels],
            "changes": [one._asdict() for one in found.changes],
        }
        print(to_json(vars(found) | tables))
    else:
        _show(found, limit)


def _show(found: "Comparison", limit: int) -> None:
    # Those that a review settles come first.
    changes = sorted(found.changes, key=lambda one: one.review is None)
    if changes[:limit]:
        rows = [
            (*one[:4], "" if one.review is None else one.review, shorten(one.text, _TEXT_SHOWN, placeholder="…"))
            for one in changes[:limit]
        ]
        print_table(("tweet", "label", "now", "other", "review", "text"), rows)
        print(f"... and {len(changes) - limit:,} more, which --limit or --json shows\n" if changes[limit:] else "")
    print_table(
        ("label", "would change", "reviewed", "now agrees", "other agrees"),
        [(one.label, f"{one.changed} ({one.changed / found.tweets:.0%})", *one[2:]) for one in found.labels],
    )
    print()
    facts: list[tuple[str, object]] = [
        ("Other", found.other),
        ("Sample", f"{found.tweets:,} tweets, of which {len({one.id for one in changes}):,} would change"),
        ("Reviews", _verdict(found)),
    ]
    if found.usage:
        facts.append(("Requests", f"{found.usage['requests']:,.0f}, and {found.usage['cache_hits']:,.0f} already paid"))
    print_facts([*facts, ("Published", "nothing")])


def _verdict(found: "Comparison") -> str:
    if not found.reviewed:
        return "none yet, so nothing says which side is better"
    judged = [one for one in found.changes if one.review is not None]
    now, other = (sum(getattr(one, side) == one.review for one in judged) for side in ("now", "other"))
    return f"of {len(judged)} changes on reviewed tweets, they side with now on {now} and with the other on {other}"
