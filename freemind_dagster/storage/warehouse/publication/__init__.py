"""From the warehouse to `freemind.duckdb`."""
