"""Several labellers on the same tweets: each one's figures, and how far it is from one of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from freemind_dagster.classifier import metrics
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.metrics import Codes, Integers
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.evaluation.scoring import bootstrap

Labelled = Sequence[Mapping[Any, Value | None]]

THREE: tuple[Label, ...] = ("utile", "categorie", "type_probleme")
HEADINGS = {
    "categorie_accuracy": "categorie",
    "type_probleme_accuracy": "type_probleme",
    "sentiment_kappa": "sentiment kappa",
    "score_gravite_mean_error": "gravity error",
    "three_right": "three right",
}


class Figure(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def __str__(self) -> str:
        return f"{self.value:.2f} ±{self.margin:.2f}"


Scores = dict[str, Figure]
"""By the keys of `HEADINGS`, and `lead`: by how much `three_right` is above the baseline's."""


def score(right: Labelled, authors: Sequence[str], given: Mapping[str, Labelled], baseline: str) -> dict[str, Scores]:
    """Margins are at 95%. That of `lead` is narrow, since the sides are resampled together."""
    truth, sides = metrics.encode(right), {name: metrics.encode(rows) for name, rows in given.items()}
    all_right = {name: _three_right(truth, side) for name, side in sides.items()}

    def scores(name: str) -> Scores:
        def figures(rows: Integers) -> dict[str, float]:
            found = metrics.figures(*({label: side[label][rows] for label in LABELS} for side in (truth, sides[name])))
            own, other = (float(all_right[side][rows].mean()) for side in (name, baseline))
            return {key: found[key] for key in HEADINGS if key in found} | {"three_right": own, "lead": own - other}

        intervals, unknown = bootstrap(figures, authors), (float("nan"), float("nan"))
        whole = figures(np.arange(len(authors)))
        return {key: Figure(value, *(intervals[key] or unknown)) for key, value in whole.items()}

    return {name: scores(name) for name in sides}


def _three_right(truth: Codes, given: Codes) -> Array:
    right: Array = np.all([truth[label] == given[label] for label in THREE], axis=0)
    return right
