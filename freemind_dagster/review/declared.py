"""A person's choice of values for declared labels."""

from collections.abc import Iterable

from freemind_dagster.domain.declarations import Chosen, Declarations, named
from freemind_dagster.domain.errors import InputError
from freemind_dagster.review.choices import Changes, Unfit


def parse(declarations: Declarations, pairs: Iterable[str]) -> Chosen:
    """From texts such as `motif=coupure`."""
    chosen: dict[str, str] = {}
    for pair in pairs:
        name, sign, text = pair.partition("=")
        if not sign:
            raise InputError(f"--label {pair!r}: write NAME=VALUE, as in --label motif=coupure.")
        label = named(declarations, name.strip().lower())
        if (value := label.parse(text)) is None:
            raise InputError(f"--label {pair!r}: choose from {', '.join(label.names)}.")
        if chosen.setdefault(label.name, value) != value:
            raise InputError(f"--label gives {label.name} two values. Keep one.")
    return chosen


def with_usefulness(declarations: Declarations, chosen: Chosen, changes: Changes) -> Changes:
    """`changes` to the five labels, with the `utile` that these values call for."""
    changes = dict(changes)
    for name, value in chosen.items():
        label = named(declarations, name)
        useful = any(one.name == value for one in label.answers)
        if (value != label.default or not useful) and changes.setdefault("utile", useful) != useful:
            raise Unfit(f"{name} is {value} only on a tweet that is {'' if useful else 'not '}useful")
    return changes
