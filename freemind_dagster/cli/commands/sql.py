"""`freemind sql`"""

from typing import Annotated

import typer

from freemind_dagster.cli.options import AsJson, with_settings
from freemind_dagster.cli.output import print_json_list, print_table
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries.published_tables import run_query


@with_settings()
def sql(
    settings: Settings,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB's SQL. The tables are read-only.")],
    as_json: AsJson = False,
) -> None:
    """Query the published tables."""
    with run_query(Home(settings.home), query) as (columns, rows):
        if not as_json:
            print_table(columns, rows)
            return
        # An object can't hold a name twice, and a join's result often does.
        names = [f"{name}_{seen}" if (seen := columns[:at].count(name)) else name for at, name in enumerate(columns)]
        print_json_list(dict(zip(names, row, strict=True)) for row in rows)
