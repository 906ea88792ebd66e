"""The Dagster code location: FreeMind's definitions alone."""

from freemind_dagster.defs.building import built_in

defs = built_in()
