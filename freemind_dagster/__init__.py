"""FreeMind: label, check and triage the tweets sent to the operator Free."""

from freemind_dagster.api import build_defs, label, query, run
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.results import LabelledText, Summary

__all__ = ["FreeMindError", "InputError", "LabelledText", "Summary", "build_defs", "label", "query", "run"]
