"""The team's templates of replies: those that ship, each replaced by the one of that name in the home's file."""

import difflib
import tomllib
from pathlib import Path

from freemind_dagster.desk.cases import public_reply
from freemind_dagster.domain import bundle
from freemind_dagster.domain.errors import InputError

SHIPPED = bundle.DATA / "replies.toml"
PLACE = "{lieu}"

Templates = dict[str, dict[str, str]]
"""By section, then by name."""


def load(home: Path) -> Templates:
    shipped, own = tomllib.loads(SHIPPED.read_text(encoding="utf-8")), home / SHIPPED.name
    if not own.exists():
        return shipped
    try:
        edited = tomllib.loads(own.read_text(encoding="utf-8-sig"))
        for section, templates in edited.items():
            _check(section, templates, shipped)
    except (OSError, ValueError) as error:
        raise InputError(f"{own}: {error}. Correct the file, or delete it to use the built-in replies.") from None
    return {section: shipped[section] | edited.get(section, {}) for section in shipped}


def _check(section: str, templates: object, shipped: Templates) -> None:
    if section not in shipped or not isinstance(templates, dict):
        raise ValueError(f"{section} is not one of the sections ({', '.join(f'[{name}]' for name in shipped)})")
    for name, text in templates.items():
        # A team may have motifs of its own, so there only what looks like a slip is refused.
        close = difflib.get_close_matches(name, shipped[section], n=1, cutoff=0.9 if section == "motif" else 0)
        if close and close != [name]:
            raise ValueError(f"[{section}] has no reply {name}; the nearest is {close[0]}")
        if not isinstance(text, str):
            raise ValueError(f"the reply {name} must be a text in quotes")
        if "{" in text.replace(PLACE, ""):
            raise ValueError(f"the reply {name} has braces, which only {PLACE} may have")
        if found := public_reply.faults(text):
            raise ValueError(f"the reply {name} {' and '.join(fault.english for fault in found)}")
