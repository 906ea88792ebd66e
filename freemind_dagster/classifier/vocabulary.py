"""The features that a model knows, and how much each counts in a tweet."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, UNDILUTED, Array
from freemind_dagster.classifier.lookup import Lookup


@dataclass(frozen=True, eq=False)
class Vocabulary:
    buckets: Array
    rarity: Array

    @classmethod
    def of(cls, features: sparse.csr_array) -> Self:
        """The buckets seen in two tweets or more. Rare words count for more, but a common shape is no less telling."""
        buckets, counts = np.unique(features.indices, return_counts=True)
        # Most pairs of words meet by chance, and would be half the model.
        kept = counts >= np.where(buckets >> FAMILY_BITS == list(FAMILIES).index("pairs"), 4, 2)
        buckets, counts = buckets[kept], counts[kept]
        plain = np.isin(buckets >> FAMILY_BITS, [list(FAMILIES).index(name) for name in ("shape", UNDILUTED)])
        return cls(buckets, np.where(plain, 1, 1 + np.log(features.shape[0] / counts)))

    def weigh(self, features: sparse.csr_array) -> sparse.csr_array:
        """A column for each known feature, weighted by rarity, with each family of a row scaled to its share."""
        size = features.shape[0]
        places = self._lookup.places(features.indices)
        kept = np.flatnonzero(places)
        columns, starts = places.take(kept) - 1, np.searchsorted(kept, features.indptr).astype(np.int32)
        groups = np.repeat(np.arange(size) * len(FAMILIES), np.diff(starts)) + (features.indices[kept] >> FAMILY_BITS)
        values = self.rarity.take(columns)
        squares = np.bincount(groups, values**2, size * len(FAMILIES))
        squares[list(FAMILIES).index(UNDILUTED) :: len(FAMILIES)] = 1
        scales = np.sqrt(np.tile(list(FAMILIES.values()), size) / np.maximum(squares, 1e-9))
        weighted = (values * scales.take(groups)).astype(np.float32)
        return sparse.csr_array((weighted, columns, starts), shape=(size, len(self.buckets)))

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.buckets)
