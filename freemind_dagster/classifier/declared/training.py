"""Train a declared label's model on its declaration, the corpus, and what people decided."""

import zlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from freemind_dagster.classifier.declared import corpus
from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.declared.model import DeclaredModel, Panel
from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, Array, extract
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import SHIPPED, Declaration

FOLDS = 3

# What a feature of each family counts for. The others count for nothing.
_EMPHASIS = {
    "letters": 1.0,
    "neighbours": 0.7,
    "shape": 1.0,
    "parent": 1.2,
    "themes": 3.0,
    "phrases": 1.5,
    "signs": 3.0,
    "sign pairs": 1.0,
    "parent's signs": 2.0,
}
_C = 0.3
_SHARPNESS = 3.0
_WORTH = 9.0
"""Of a team's own example, in rows of the corpus. A value's meaning counts as one row."""
_BACKGROUND_ROWS, _BACKGROUND_SHARE = 1500, 0.9
_BACKGROUND_WEIGHT = 0.1
"""Of all those rows together, beside the examples of an average value."""
_LEANING = 0.25
"""How far a close call goes to the value that has fewer examples."""


def train(label: Declaration, taught: Sequence[Lesson] = ()) -> DeclaredModel:
    """Every value has at least its meaning to be learnt from."""
    values = tuple(value.name for value in label.answers)
    own = [
        *(Lesson(Question("", value.means), value.name) for value in label.answers),
        *(Lesson(Question("", text), value.name, _WORTH) for value in label.answers for text in value.examples),
        *(lesson._replace(weight=lesson.weight * _WORTH) for lesson in taught),
    ]
    invented, their_features = _corpus(label.name) if label.name in SHIPPED else ([], _background())
    features = sparse.vstack([extract([lesson.question for lesson in own]), their_features], format="csr")
    buckets, scales = _vocabulary(features, len(own))
    text = normalize(sparse.csr_matrix(features[:, buckets].multiply(scales)))

    codes = np.array([values.index(one.value) for one in own] + [_code(label, values, one) for one in invented])
    weights = np.array([lesson.weight for lesson in (*own, *invented)])
    rows = np.flatnonzero(codes >= 0)
    fitted = _fit(text[rows], codes[rows], weights[rows])
    if not invented and label.default in values:
        # Most tweets are about none of a new label's subjects, and a few examples can't show that. The invented
        # tweets that look least like its other values stand for them.
        default, rest = values.index(label.default), text[len(own) :]
        likeness = np.delete(rest @ fitted[:-1] + fitted[-1], default, axis=1).max(axis=1)
        unlike = len(own) + np.argsort(likeness, kind="stable")[: int(_BACKGROUND_SHARE * len(likeness))]
        each = _BACKGROUND_WEIGHT * weights.sum() / len(values) / len(unlike)
        codes = np.append(codes, np.full(len(unlike), default))
        fitted = _fit(text[np.append(rows, unlike)], codes, np.append(weights, np.full(len(unlike), each)))
    elif invented:
        fitted[-1] -= _LEANING * np.log(np.bincount(codes[rows], weights[rows]).clip(min=100))
    return DeclaredModel(values, buckets, scales, fitted[:-1], fitted[-1])


def held_out(label: Declaration, taught: Sequence[Lesson]) -> list[str]:
    """For each lesson, the answer of a model trained without its author."""
    folds = np.array([zlib.crc32(lesson.author.encode(errors="replace")) % FOLDS for lesson in taught])
    answers = np.empty(len(taught), object)
    for fold in np.unique(folds):
        model = train(label, [lesson for lesson, its in zip(taught, folds, strict=True) if its != fold])
        rows = np.flatnonzero(folds == fold)
        guess = Panel({label.name: model}).guess(extract([taught[row].question for row in rows.tolist()]))[label.name]
        answers[rows] = np.array(guess.values)[guess.codes].tolist()
    return list(answers)


@cache
def _corpus(label: str) -> tuple[list[Lesson], sparse.csr_array]:
    lessons = corpus.lessons(label)
    questions = [lesson.question for lesson in lessons]
    return lessons, extract(corpus.addressed_at_random(questions) if label == "service" else questions)


@cache
def _background() -> sparse.csr_array:
    """Also what tells a telling word from a common one, when a label has only a few examples."""
    tweets = corpus.background()
    return extract(tweets[:: max(len(tweets) // _BACKGROUND_ROWS, 1)])


def _code(label: Declaration, values: tuple[str, ...], lesson: Lesson) -> int:
    """-1 for a shipped value that the team keeps for the tweets that are not useful."""
    return values.index(name) if (name := label.today[lesson.value]) in values else -1


def _vocabulary(features: sparse.csr_array, own: int) -> tuple[Array, Array]:
    """The features of the first `own` rows, and those that the corpus has several times."""
    buckets, counts = np.unique(features.indices, return_counts=True)
    emphasis = np.array([_EMPHASIS.get(family, 0) for family in FAMILIES])[buckets >> FAMILY_BITS]
    kept = (emphasis > 0) & ((counts >= 3) | np.isin(buckets, features[:own].indices))
    return buckets[kept], (emphasis * (1 + np.log(features.shape[0] / counts)))[kept]


def _fit(text: sparse.csr_matrix, codes: Array, weights: Array) -> Array:
    """A column of log-odds for each value, bias last."""
    machine = LinearSVC(C=_C, dual=True, tol=0.1, random_state=0).fit(text, codes, sample_weight=weights)
    fitted: Array = np.vstack([machine.coef_.T, machine.intercept_]) * _SHARPNESS
    # Of two values, scikit-learn gives only the second's score.
    return np.hstack([-fitted, fitted]) if len(machine.classes_) == 2 else fitted
