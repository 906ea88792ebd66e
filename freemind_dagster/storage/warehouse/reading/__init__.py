"""The SQL that reads what a text says."""
