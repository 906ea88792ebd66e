"""How well predicted labels agree with reference labels. It needs only numpy.

Labels are arrays of codes, positions in `VALUES[label]`, so a bootstrap only has to index them. A missing
prediction (`MISSING`) is wrong for accuracy and F1, and is left out of kappa and the mean error.

These are not scikit-learn's, which check their input at every call: over the bootstrap's thousand draws, that makes
`freemind evaluate` more than ten times slower. A test holds the two equal.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from freemind_dagster.domain.answers import SLACK
from freemind_dagster.domain.labels import LABELS, NOT_USEFUL_FORM, VALUES, Label, Value

Integers = NDArray[np.int64]
Codes = Mapping[Label, Integers]

MISSING = -1


def encode(rows: Iterable[Mapping[Any, Value | None]]) -> dict[Label, Integers]:
    """The codes of rows that each hold the five labels."""
    table = [[MISSING if row[label] is None else VALUES[label].index(row[label]) for label in LABELS] for row in rows]
    return dict(zip(LABELS, np.array(table, np.int64).reshape(-1, len(LABELS)).T, strict=True))


def with_not_useful_form(codes: Codes) -> dict[Label, Integers]:
    """The labels as the checker leaves them on the tweets that are not useful."""
    useless = codes["utile"] == VALUES["utile"].index(False)
    forced = {label: VALUES[label].index(value) for label, value in NOT_USEFUL_FORM.items()}
    return {**codes, **{label: np.where(useless, code, codes[label]) for label, code in forced.items()}}


def stands(label: Label, predicted: Integers, truth: Integers) -> NDArray[np.bool_]:
    """Whether a reviewer would leave each answer as it is, which is what a confidence is about."""
    return np.asarray((predicted != MISSING) & (np.abs(predicted - truth) <= SLACK[label]))


def confusion(truth: Integers, predicted: Integers, size: int) -> Integers:
    """Counts, with a row for each true value and a column for each predicted one."""
    return np.bincount((truth * size + predicted)[predicted != MISSING], minlength=size**2).reshape(size, size)


def accuracy(truth: Integers, predicted: Integers) -> float:
    return _ratio((truth == predicted).sum(), len(truth))


def macro_f1(truth: Integers, predicted: Integers) -> float:
    """The mean F1 of the values that are true or predicted at least once."""
    scores = [
        2 * ((truth == value) & (predicted == value)).sum() / ((truth == value).sum() + (predicted == value).sum())
        for value in np.union1d(truth, predicted[predicted != MISSING])
    ]
    return _ratio(sum(scores), len(scores))


def quadratic_kappa(truth: Integers, predicted: Integers, size: int) -> float:
    """1 for full agreement on a scale, 0 for chance. NaN when both sides only ever give one and the same value."""
    counts = confusion(truth, predicted, size)
    distances = np.subtract.outer(np.arange(size), np.arange(size)) ** 2
    by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    return 1 - _ratio((distances * counts).sum() * counts.sum(), (distances * by_chance).sum())


def mean_error(truth: Integers, predicted: Integers) -> float:
    errors = np.abs(truth - predicted)[predicted != MISSING]
    return _ratio(errors.sum(), len(errors))


def calibration_error(confidences: NDArray[np.float64], right: NDArray[np.bool_], bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in bins of equal width."""
    gaps = np.bincount(np.minimum(confidences * bins, bins - 1).astype(np.int64), confidences - right)
    return _ratio(np.abs(gaps).sum(), len(right))


def figures(truth: Codes, predicted: Codes) -> dict[str, float]:
    """The headline figures. Higher is better, but for `score_gravite_mean_error`."""
    pairs = {label: (truth[label], predicted[label]) for label in LABELS}
    return {
        "utile_macro_f1": macro_f1(*pairs["utile"]),
        "categorie_accuracy": accuracy(*pairs["categorie"]),
        "categorie_macro_f1": macro_f1(*pairs["categorie"]),
        "type_probleme_accuracy": accuracy(*pairs["type_probleme"]),
        "type_probleme_macro_f1": macro_f1(*pairs["type_probleme"]),
        "sentiment_kappa": quadratic_kappa(*pairs["sentiment"], len(VALUES["sentiment"])),
        "score_gravite_mean_error": mean_error(*pairs["score_gravite"]),
    }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
