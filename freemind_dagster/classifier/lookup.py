"""Where features' buckets are among those that a model knows."""

from functools import cached_property

import numpy as np

from freemind_dagster.classifier.features import BUCKETS, Array

# The table of every bucket takes 40 MB, which a day's few hundred tweets would spend longer filling than reading.
_WORTH_A_TABLE = 250_000


class Lookup:
    def __init__(self, known: Array) -> None:
        """`known` is sorted."""
        self._known, self._asked = known, 0

    def places(self, buckets: Array) -> Array:
        """From 1, or 0 for a bucket that is not known."""
        self._asked += len(buckets)
        if self._asked > _WORTH_A_TABLE or not len(self._known):
            return self._table.take(buckets)
        after = np.searchsorted(self._known, buckets, side="right").astype(np.int32)
        return np.where(self._known[after - 1] == buckets, after, 0)

    @cached_property
    def _table(self) -> Array:
        table = np.zeros(BUCKETS, np.int32)
        table[self._known] = np.arange(1, len(self._known) + 1)
        return table
