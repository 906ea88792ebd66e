"""Which texts are nearest to another, for an agent's examples and a debate's evidence."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from freemind_dagster.classifier.features import Array


class Retriever:
    """Ranks rows by the terms that they share with a query, of which a rare one counts for more.

    The caller chooses what a term is, and gives each a column. Likeness is the cosine, which suits rows of hundreds of
    terms. Among rows of a few words it would favour the shortest: with `padding`, the shared terms are weighed against
    the row's number of terms plus that many.
    """

    def __init__(self, rows: sparse.csr_array, padding: int = 0) -> None:
        self._terms, columns, uses = np.unique(rows.indices, return_inverse=True, return_counts=True)
        self._rarity = np.log1p(rows.shape[0] / uses)
        weights = np.ones(len(columns)) if padding else self._rarity[columns]
        weighted = sparse.csr_array((weights, columns, rows.indptr), (rows.shape[0], len(uses)))
        self._by_term = (weighted.T / np.sqrt((weighted**2).sum(axis=1) + padding)).tocsr()

    def nearest(self, terms: Array) -> Iterator[int]:
        """The rows that have one of these terms, nearest first. A tie goes to the earlier row."""
        columns = np.searchsorted(self._terms, terms)
        columns, terms = columns[columns < len(self._terms)], terms[columns < len(self._terms)]
        shared = columns[self._terms[columns] == terms]
        scores = self._rarity[shared] @ self._by_term[shared]
        return map(int, np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)])
