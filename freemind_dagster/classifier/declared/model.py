"""A declared label's model: one linear score for each value. It needs no scikit-learn.

It knows features by their bucket, so it answers the same whichever model gives the five labels.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.lookup import Lookup

# Weights are stored as whole numbers of this step, which compress well.
_WEIGHT_STEP = 1 / 32


class Guess(NamedTuple):
    """One label for many tweets. Codes are positions in `values`."""

    values: tuple[str, ...]
    codes: Array
    confidences: Array


@dataclass(frozen=True, eq=False)
class DeclaredModel:
    values: tuple[str, ...]
    buckets: Array
    scales: Array
    """What each feature counts for in a tweet, which is then brought to a length of 1."""
    weights: Array
    """A row for each feature, and a column for each value."""
    bias: Array

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(
            file,
            values=np.array(self.values),
            bucket_gaps=np.diff(self.buckets, prepend=0).astype(np.int32),
            scales=self.scales.astype(np.float16),
            weights=np.round(self.weights / _WEIGHT_STEP).astype(np.int16).T.copy(),
            bias=self.bias.astype(np.float32),
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            return cls(
                tuple(file["values"].tolist()),
                np.cumsum(file["bucket_gaps"]),
                file["scales"].astype(np.float32),
                file["weights"].T * np.float32(_WEIGHT_STEP),
                file["bias"],
            )


class Panel:
    """Several labels' models side by side, so that one product answers them all."""

    def __init__(self, models: Mapping[str, DeclaredModel]) -> None:
        self._models = models
        buckets = np.sort(np.concatenate([model.buckets for model in models.values()]))
        buckets = buckets[np.diff(buckets, prepend=-1) > 0]
        # Row 0, all zeros, is that of the features that no model knows.
        self._rows = Lookup(buckets)
        self._ends = np.cumsum([1 + len(model.values) for model in models.values()])
        self._table = np.zeros((len(buckets) + 1, self._ends[-1]), np.float32)
        for model, part in zip(models.values(), np.hsplit(self._table, self._ends[:-1]), strict=True):
            rows = np.searchsorted(buckets, model.buckets) + 1
            part[rows] = np.column_stack([model.scales, model.weights]) * model.scales[:, None]

    def guess(self, features: sparse.csr_array) -> dict[str, Guess]:
        """`features` are those of `features.extract`."""
        shape = (features.shape[0], len(self._table))
        rows = self._rows.places(features.indices)
        sums = sparse.csr_array((features.data, rows, features.indptr), shape) @ self._table
        guesses = {}
        for (label, model), part in zip(self._models.items(), np.hsplit(sums, self._ends[:-1]), strict=True):
            logits = part[:, 1:].astype(np.float64) / np.sqrt(np.maximum(part[:, :1], 1e-9)) + model.bias
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            guesses[label] = Guess(model.values, logits.argmax(axis=1), np.round(1 / odds.sum(axis=1), 4))
        return guesses
