"""A user's file to clean rows and rejected rows."""

from freemind_dagster.ingest.export import Export, ReadOptions, ReadReport

__all__ = ["Export", "ReadOptions", "ReadReport"]
