"""`freemind brief`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.briefs import compose, share
from freemind_dagster.cli.options import with_settings
from freemind_dagster.cli.output import say
from freemind_dagster.domain.brief import Brief
from freemind_dagster.domain.days import parse_day
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import published_tables


@with_settings("gap_days", "brief_prose")
def brief(
    settings: Settings,
    day: Annotated[str, typer.Argument(metavar="DAY", help="As YYYY-MM-DD, in Paris.")],
    week: Annotated[bool, typer.Option("--week", help="Its week, Monday to Sunday, beside the one before.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .md, .json or .pdf file to write.")] = None,
) -> None:
    """Write a day's or a week's brief, in French. Without --out, print it as Markdown."""
    home, wanted = Home(settings.home), parse_day(day)
    if out and out.suffix.lower() not in share.FORMATS:
        raise InputError(f"--out {out}: the name must end in .md, .json or .pdf.")
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"--out {out}: give a file's name, in a folder that exists.")

    def composed() -> Brief:
        with published_tables.published(home) as db:
            return compose.brief_of(db, home.journal, wanted, week=week, gap_days=settings.gap_days)

    result = composed()
    try:
        if compose.add_prose(settings, home.journal, result):
            result = composed()
    except FreeMindError as error:
        say(f"Warning: the brief has no prose. {error}")
    _report(result)
    if out:
        out.write_bytes(share.FORMATS[out.suffix.lower()](result))
    say(f"Share: {out or 'Markdown'}, {result.status}")
    if not out:
        print(share.as_markdown(result), end="")


def _report(result: Brief) -> None:
    evidence = result.evidence
    kept, dropped, struck = len(evidence.items), len(evidence.dropped), len(evidence.struck)
    say(f"Extract: {kept + dropped + struck} items")
    say(f"Validate: {kept + struck} kept, {dropped} dropped" + "".join(f"\n  {one.key}" for one in evidence.dropped))
    say(f"Synthesise: from {kept} items ({struck} struck), confidence {result.synthesis.confidence}")
