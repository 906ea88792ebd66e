"""Train a declared label's model on its declaration, the corpus, and what people decided."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from freemind_dagster.classifier.declared import corpus
from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.declared.model import DeclaredModel
from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, Array, extract
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import SHIPPED, Declaration

# What a feature of each family counts for. The others count for nothing.
_EMPHASIS = {
    "letters": 1.0,
    "neighbours": 1.0,
    "shape": 1.0,
    "parent": 0.7,
    "themes": 3.0,
    "phrases": 1.5,
    "signs": 3.0,
    "parent's signs": 2.0,
}
_C = 0.4
_SHARPNESS = 3.0
_WORTH = 9.0
"""Of a team's own example, in rows of the corpus."""


def train(label: Declaration, taught: Sequence[Lesson] = ()) -> DeclaredModel:
    """Every value has at least its meaning to be learnt from."""
    values = tuple(value.name for value in label.answers)
    lessons = [
        *(Lesson(Question("", value.means), value.name) for value in label.answers),
        *(Lesson(Question("", text), value.name, _WORTH) for value in label.answers for text in value.examples),
        *(lesson._replace(weight=lesson.weight * _WORTH) for lesson in taught),
    ]
    own = len(lessons)
    if label.name in SHIPPED:
        lessons += [one._replace(value=label.today[one.value]) for one in corpus.lessons(label.name)]
    features = extract([lesson.question for lesson in lessons])
    buckets, scales = _vocabulary(features, own)
    text = normalize(sparse.csr_matrix(features[:, buckets].multiply(scales)))
    codes = np.array([values.index(lesson.value) for lesson in lessons])
    weights = np.array([lesson.weight for lesson in lessons])
    machine = LinearSVC(C=_C, dual=True, tol=0.1, random_state=0).fit(text, codes, sample_weight=weights)
    fitted = np.vstack([machine.coef_.T, machine.intercept_]) * _SHARPNESS
    if len(values) == 2:  # scikit-learn then gives only the second value's score
        fitted = np.hstack([-fitted, fitted])
    return DeclaredModel(values, buckets, scales, fitted[:-1], fitted[-1])


def _vocabulary(features: sparse.csr_array, own: int) -> tuple[Array, Array]:
    """The features of the first `own` rows, and those that the corpus has several times."""
    buckets, counts = np.unique(features.indices, return_counts=True)
    emphasis = np.array([_EMPHASIS.get(family, 0) for family in FAMILIES])[buckets >> FAMILY_BITS]
    kept = (emphasis > 0) & ((counts >= 3) | np.isin(buckets, features[:own].indices))
    return buckets[kept], (emphasis * (1 + np.log(features.shape[0] / counts)))[kept]
