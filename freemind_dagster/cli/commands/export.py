"""`freemind export`"""

from pathlib import Path
from typing import Annotated

import typer

from freemind_dagster.cli.options import FirstDay, LastDay, Verbatim, with_settings
from freemind_dagster.cli.output import harmless
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import counted
from freemind_dagster.exports.tweets import export_tweets
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.queries.filters import Filters, as_param
from freemind_dagster.storage.warehouse import declared

AnyOf = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="Any of these: repeat it, or use commas.")]
Bound = Annotated[int | None, typer.Option(metavar="SCORE", help="From -10 to 10, included.")]


@with_settings()
def export(
    settings: Settings,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .csv, .xlsx, .parquet or .jsonl file.")],
    verbatim: Verbatim = False,
    first: FirstDay = None,
    last: LastDay = None,
    last_days: Annotated[int | None, typer.Option(help="Only this many days, up to the latest tweet's.")] = None,
    author: Annotated[str | None, typer.Option(metavar="HANDLE", help="Only this author.")] = None,
    author_kind: AnyOf = None,
    utile: Annotated[str | None, typer.Option(metavar="true|false", help="Only useful tweets, or the others.")] = None,
    categorie: AnyOf = None,
    type_probleme: AnyOf = None,
    sentiment: AnyOf = None,
    min_gravite: Bound = None,
    max_gravite: Bound = None,
    checker_status: AnyOf = None,
    label_source: AnyOf = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A declared label, as in motif=coupure,depart.")
    ] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help='All these words or "phrases".')] = None,
) -> None:
    """Write the tweets, with every original column and the added ones."""
    window = Window.between(first, last)
    given = {
        "from": window.first,
        "to": window.last,
        "last_days": last_days,
        "author": author,
        "author_kind": author_kind,
        "utile": utile,
        "categorie": categorie,
        "type_probleme": type_probleme,
        "sentiment": sentiment,
        "min_gravite": min_gravite,
        "max_gravite": max_gravite,
        "checker_status": checker_status,
        "label_source": label_source,
        "label": ",".join(label or ()),
        "search": search,
    }
    home = Home(settings.home)
    filters = Filters.parse({name: as_param(value) for name, value in given.items()}, _labels(home) if label else ())
    home.require()
    if any(out.resolve().is_relative_to(folder) for folder in (home.inbox, home.state)):
        raise InputError(f"{out} is in a folder that FreeMind reads. Write the export somewhere else.")
    count = export_tweets(home, out, filters, verbatim=verbatim)
    print(harmless(f"Wrote {counted(count, 'tweet')} to {out}"))


def _labels(home: Home) -> Declarations:
    home.require()
    with current_tables.read(home) as db:
        return declared.of(db)
