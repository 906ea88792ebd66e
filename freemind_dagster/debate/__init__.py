"""Debates: three experts, a judge and the solver's gate, with a person deciding last."""

from freemind_dagster.storage.debates import waiting

__all__ = ["waiting"]
