"""What a released record has and today's surface lacks. Anything may be added; nothing may go or get narrower.

A mapping keeps its keys, a list its items, and any other value stays the same, except under the keys named here.
"""

from itertools import pairwise


def broken(released, today, path=()):
    """One sentence for each broken promise."""
    where, key = " > ".join(map(str, path)), path[-1] if path else None
    if isinstance(released, dict) and isinstance(today, dict):
        yield from _broken_in_mapping(released, today, path)
    elif isinstance(released, list) and isinstance(today, list) and key != "default":
        yield from (f"{where}: {item} is gone" for item in released if item not in today)
        if key == "positional" and today[: len(released)] != released:
            yield f"{where}: {released} became {today}"
    elif released != today:
        yield f"{where}: {released!r} became {today!r}"
    if key in ("columns", "in_order") and isinstance(today, list | dict):
        places = {name: place for place, name in enumerate(today)}
        kept = [name for name in released if name in places]
        yield from (f"{where}: {b} moved before {a}" for a, b in pairwise(kept) if places[b] < places[a])


def _broken_in_mapping(released, today, path):
    where = " > ".join(map(str, path))
    limits = [key for key in _LIMITS if _is_limit(released.get(key, today.get(key)))]
    for key in limits:
        if key in today and (narrowed := _LIMITS[key](released.get(key), today[key])):
            yield f"{where}: {narrowed}"
    for key, value in released.items():
        if key not in limits:
            yield from broken(value, today[key], (*path, key)) if key in today else [f"{where}: {key} is gone"]


def _is_limit(value):
    """A parameter or a column may have a limit's name."""
    return isinstance(value, list) or (isinstance(value, str) and value[:1] in ("[", "("))


def _newly_required(released, today):
    new = [name for name in today if name not in (released or ())]
    return new and f"now requires {new}"


def _fewer_choices(released, today):
    if released is None:
        return f"now takes only {today}"
    lost = [choice for choice in released if choice not in today]
    return lost and f"no longer takes {lost}"


def _narrower_range(released, today):
    (was_low, was_high), (low, high) = _ends(released or "[-inf, inf]"), _ends(today)
    return (low > was_low or high < was_high) and f"the range {released or 'of any number'} became {today}"


def _ends(interval):
    """Each end sorts just inside its number when it is open."""
    low, high = map(float, interval[1:-1].split(","))
    return (low, interval[0] == "("), (high, interval[-1] == "]")


# These restrict what a user may give, so it is their coming that breaks a promise, not their going.
_LIMITS = {"required": _newly_required, "choices": _fewer_choices, "range": _narrower_range}
