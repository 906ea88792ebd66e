"""A user's file to clean rows and rejected rows: `Export` for tweets, `open_table` for any other table."""

from freemind_dagster.ingest.collectors.choice import columns_option, parse_columns
from freemind_dagster.ingest.export import Export, ReadOptions, ReadReport
from freemind_dagster.ingest.refusals import ColumnsNeeded, Refused
from freemind_dagster.ingest.tables.detect import open_table
from freemind_dagster.ingest.tables.table import Row, Table

__all__ = [
    "ColumnsNeeded",
    "Export",
    "ReadOptions",
    "ReadReport",
    "Refused",
    "Row",
    "Table",
    "columns_option",
    "open_table",
    "parse_columns",
]
