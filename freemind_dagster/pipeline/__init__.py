"""From a file to published tables, with no Dagster in sight."""
