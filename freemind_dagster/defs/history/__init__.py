"""Dagster's record of the home: kept true, small, and free of tweets."""
