"""The labelled tweets as a file."""

from pathlib import Path

from freemind_dagster.exports import formats
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.warehouse.tables import ENRICHED

_NESTED = [column.name for column in ENRICHED.columns if column.type == "JSON" and column.name != "extra"]


def export_tweets(
    home: Home, path: Path, filters: Filters | None = None, *, verbatim: bool = False, for_excel: bool = True
) -> int:
    """Returns the number of tweets. The caller must not have the warehouse open for writing."""
    from freemind_dagster.storage.queries.exports import write_parquet

    def stage(parquet: Path) -> int:
        with current_tables.read(home) as db:
            return write_parquet(db, filters or Filters(), parquet)

    return formats.write(path, stage, verbatim=verbatim, for_excel=for_excel, nested=_NESTED)
