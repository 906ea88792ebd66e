"""From the labels that a person changes to a whole set that fits the labelling guide."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, Label, Labels, Value

Changes = Mapping[Label, Value]


class Unfit(InputError):
    """The labels are incomplete, or the guide forbids them."""


def amend(current: Mapping[Any, Any], changes: Changes) -> Labels:
    """The labels that are not named follow those that are, as little as the guide allows."""
    labels = {label: current.get(label) for label in LABELS} | dict(changes)
    if "utile" not in changes and any(changes.get(label, value) != value for label, value in NOT_USEFUL_FORM.items()):
        labels["utile"] = True
    if labels["utile"] is False:
        labels |= {**NOT_USEFUL_FORM, **changes}
    elif "score_gravite" not in changes and (gravity := GRAVITY.get(str(labels["sentiment"]))):
        score = labels["score_gravite"] if current.get("utile") else None
        labels["score_gravite"] = gravity.base if score is None else gravity.clamp(int(score))
    if missing := [label for label in LABELS if labels[label] is None]:
        raise Unfit(f"it has no valid {', '.join(missing)}: give a value")
    try:
        return Labels.model_validate(labels)
    except ValidationError as error:
        problem = error.errors()[0]
        about = f"{problem['loc'][0]} {problem['input']!r}: " if problem["loc"] else ""
        raise Unfit(about + problem["msg"].removeprefix("Value error, ")) from None


def differences(current: Mapping[Any, Any], labels: Labels) -> dict[Label, Value]:
    return {label: value for label in LABELS if (value := getattr(labels, label)) != current.get(label)}
