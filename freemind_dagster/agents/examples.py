"""The reviewed tweets that an LLM agent is shown beside the one that it labels."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.features import extract
from freemind_dagster.domain.answers import Question

_LONGEST = 400


class Examples:
    """Finds the nearest of one or more examples, by the cosine of the built-in labeller's features."""

    def __init__(self, examples: Sequence[Example], count: int) -> None:
        self._examples, self._count = examples, count
        features = extract([example.question for example in examples])
        self._buckets, columns, uses = np.unique(features.indices, return_inverse=True, return_counts=True)
        self._rarity = np.log1p(len(examples) / uses)
        weighted = sparse.csr_array((self._rarity[columns], columns, features.indptr))
        self._by_feature = (weighted.T / np.sqrt((weighted**2).sum(axis=1))).tocsr()

    def nearest(self, question: Question) -> list[Example]:
        """Never the tweet itself: its own review would make the model look right."""
        buckets = extract([question]).indices
        columns = np.searchsorted(self._buckets, buckets)
        shared = columns[self._buckets.take(columns, mode="clip") == buckets]
        found: list[Example] = []
        for row in np.argsort(-(self._rarity[shared] @ self._by_feature[shared]), kind="stable"):
            if self._examples[row].question.full_text != question.full_text:
                found.append(self._examples[row])
            if len(found) == self._count:
                break
        return found

    def text_for(self, question: Question) -> str:
        """The nearest comes last, next to the tweet."""
        return "".join(
            f"<exemple>\n{example.question.full_text[:_LONGEST]}\n{example.labels.model_dump_json()}\n</exemple>\n"
            for example in reversed(self.nearest(question))
        )
