"""The SQL that fills each table, in a module named after it."""
