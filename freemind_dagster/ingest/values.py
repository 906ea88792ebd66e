"""Cells that hold no value, a count, or yes and no."""

import re

ODD = object()
"""What a cell is read as when its row needs more than a conversion: a warning, a rejection, or other rows."""

_NO_VALUE = frozenset({"", "null", "nan", "none", "undefined", "n/a", "#n/a", "na", "<na>", "nat", "\\n"})
_BOOLEANS = {
    **dict.fromkeys(("true", "vrai", "yes", "oui", "1", "1.0", "t"), True),
    **dict.fromkeys(("false", "faux", "no", "non", "0", "0.0", "f"), False),
}
_WHOLE = re.compile(r"([0-9]{1,18})(?:[.,]0+)?")
# A count has no decimals, so a point or a comma before three digits groups thousands.
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([\s,.'’])[0-9]{3}(?:\2[0-9]{3}){0,4})(?:[.,]0{1,2})?")


def present(cell: str | None) -> str | None:
    """The cell without its padding, or None if it says that there is no value."""
    if cell is None:
        return None
    cell = cell.strip()
    return None if len(cell) < 10 and cell.lower() in _NO_VALUE else cell


def parse_count(text: str) -> int | None:
    if grouped := _GROUPED.fullmatch(text):
        return int(grouped[1].replace(grouped[2], ""))
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole else None


def parse_boolean(text: str) -> bool | None:
    return _BOOLEANS.get(text.lower())
