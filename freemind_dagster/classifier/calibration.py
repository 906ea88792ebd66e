"""Temperature scaling: sharpen or soften each head until its confidence is right on authors that it never saw."""

from collections.abc import Mapping

import numpy as np

from freemind_dagster.classifier import heads
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.heads import Heads
from freemind_dagster.classifier.metrics import Codes, stands
from freemind_dagster.classifier.model import Prediction
from freemind_dagster.domain.labels import LABELS, VALUES, Label

# Invented tweets are easier than real ones, so odds are softened until a user's examples say better.
_DEFAULT_SHARPNESS: dict[Label, float] = dict.fromkeys(LABELS, 0.8)
_CANDIDATES: list[float] = np.linspace(0.4, 1.3, 19).tolist()
# How firmly the default holds against a handful of examples.
_INERTIA = 3.0


def fit_heads(
    cues: Array, truth: Codes, weights: Array, own: Array, folds: Array
) -> tuple[Heads, dict[Label, Prediction]]:
    """Calibrated heads; and for the user's rows (`own`), the answers of heads fitted on the other folds."""
    final = heads.fit(cues, truth, weights, own)
    if not own.any():
        return _sharpen(final, _DEFAULT_SHARPNESS), {}

    without = {}
    for fold in np.unique(folds[own]):
        rest = folds != fold
        without[fold] = heads.fit(cues[rest], {label: truth[label][rest] for label in LABELS}, weights[rest], own[rest])

    sharpness = dict(_DEFAULT_SHARPNESS)

    def loss(label: Label, candidate: float) -> float:
        prediction = _hold_out(without, {**sharpness, label: candidate}, cues[own], folds[own])[label]
        squares = (prediction.confidences - stands(label, prediction.codes, truth[label][own])) ** 2
        return float(squares @ weights[own] + _INERTIA * (candidate - _DEFAULT_SHARPNESS[label]) ** 2)

    for label in LABELS:
        _, sharpness[label] = min((loss(label, candidate), candidate) for candidate in _CANDIDATES)
    return _sharpen(final, sharpness), _hold_out(without, sharpness, cues[own], folds[own])


def _sharpen(fitted: Heads, sharpness: Mapping[Label, float]) -> Heads:
    return {label: head * sharpness[label] for label, head in fitted.items()}


def _hold_out(
    without: Mapping[int, Heads], sharpness: Mapping[Label, float], cues: Array, folds: Array
) -> dict[Label, Prediction]:
    size = len(folds)
    result = {
        label: Prediction(np.zeros(size, np.int64), np.zeros((size, len(VALUES[label]))), np.zeros(size))
        for label in LABELS
    }
    for fold, fitted in without.items():
        for label, prediction in heads.predict(_sharpen(fitted, sharpness), cues[folds == fold]).items():
            for whole, part in zip(result[label], prediction, strict=True):
                whole[folds == fold] = part
    return result
