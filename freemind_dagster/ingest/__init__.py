"""A user's file to clean rows and rejected rows: `Export` for tweets, `open_table` for any other table."""

from freemind_dagster.ingest.export import Export, ReadOptions, ReadReport
from freemind_dagster.ingest.tables.detect import open_table
from freemind_dagster.ingest.tables.table import Row, Table

__all__ = ["Export", "ReadOptions", "ReadReport", "Row", "Table", "open_table"]
