"""The first stage of training: a linear score of the text for each of a few yes-or-no questions."""

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.metrics import Codes
from freemind_dagster.domain.labels import GRAVITY, MIN_SCORE, VALUES

_C = 0.13
_SMOOTHING = 0.3
_SURE_MARGIN = 0.5
_GUESS_WEIGHT = 0.5


def targets(truth: Codes) -> Array:
    """The right answer to each cue's question. Sentiment is a scale, so its cues ask "at least this bad?"."""
    sentiments = VALUES["sentiment"]
    tone, score = truth["sentiment"], truth["score_gravite"] + MIN_SCORE
    base = np.array([GRAVITY[str(sentiment)].base for sentiment in sentiments])[tone]
    return np.column_stack(
        [
            truth["utile"] == 0,
            truth["categorie"][:, None] == np.arange(len(VALUES["categorie"])),
            truth["type_probleme"][:, None] == np.arange(len(VALUES["type_probleme"])),
            tone[:, None] <= np.arange(sentiments.index("mixte")),
            tone == sentiments.index("neutre"),
            score > base,
            score > GRAVITY["negatif"].base,
        ]
    )


def fit(text: sparse.csr_array, answers: Array, weights: Array, unlabelled: sparse.csr_array) -> Array:
    """A column of weights for each cue, bias last. Unlabelled rows join in where a first fit is sure of them."""
    columns = []
    for answer in answers.T:
        column = _fit_one(text, answer, weights)
        if unlabelled.shape[0]:
            guess = unlabelled @ column[:-1] + column[-1]
            sure = np.abs(guess) > _SURE_MARGIN
            column = _fit_one(
                sparse.vstack([text, unlabelled[sure]], format="csr"),
                np.concatenate([answer, guess[sure] > 0]),
                np.concatenate([weights, np.full(sure.sum(), _GUESS_WEIGHT)]),
            )
        columns.append(column)
    return np.column_stack(columns)


def _fit_one(text: sparse.csr_array, answer: Array, weights: Array) -> Array:
    """A support vector machine on features scaled by their naive Bayes log ratio (Wang and Manning, 2012)."""
    if answer.all() or not answer.any():
        return np.zeros(text.shape[1] + 1)
    found = np.bincount(text[answer].indices, minlength=text.shape[1])
    yes, no = found + _SMOOTHING, np.bincount(text.indices, minlength=text.shape[1]) - found + _SMOOTHING
    # The root softens a ratio that invented tweets exaggerate.
    scale = np.sqrt(np.abs(np.log(yes / yes.sum() * no.sum() / no)))
    scaled = sparse.csr_array((text.data * scale.take(text.indices), text.indices, text.indptr), shape=text.shape)
    machine = LinearSVC(C=_C, dual=True, tol=0.3, random_state=0).fit(scaled, answer, sample_weight=weights)
    return np.append(machine.coef_[0] * scale, machine.intercept_)
