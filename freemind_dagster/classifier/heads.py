"""The second stage of training: for each label, a logistic regression from all the cues to its values."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.metrics import Codes
from freemind_dagster.classifier.model import PRIORS, Known, Prediction, decide, with_known
from freemind_dagster.domain.labels import FIRST_LABELS, VALUES, Label

Heads = dict[Label, Array]

_C = 1.0
_TRUE_ANSWERS_WEIGHT = 0.15
_UNSEEN_VALUE_LOGIT = -20.0


def fit(cues: Array, truth: Codes, weights: Array, own: Array) -> Heads:
    """`own` marks the user's rows. `cues` must come from fits that did not see their row, or heads grow too sure."""
    heads, balanced = {}, {}
    for label in FIRST_LABELS:
        # The corpus over-represents rare values.
        shares = np.bincount(truth[label][~own], weights[~own], len(VALUES[label])) / weights[~own].sum()
        correction = np.array(PRIORS[label]) / np.maximum(shares, 1e-9)
        balanced[label] = np.where(own, weights, weights * correction[truth[label]])
        heads[label] = _fit_one(label, cues, truth[label], balanced[label])
    # A5 mostly gets the other heads' answers, errors included, but it must also make use of better ones.
    guessed = {label: decide(label, head, cues, []).codes for label, head in heads.items()}
    heads["score_gravite"] = _fit_one(
        "score_gravite",
        np.vstack([with_known(cues, _as_known(codes)) for codes in (guessed, truth)]),
        np.tile(truth["score_gravite"], 2),
        np.concatenate([balanced["sentiment"], _TRUE_ANSWERS_WEIGHT * balanced["sentiment"]]),
    )
    return heads


def predict(heads: Heads, cues: Array) -> dict[Label, Prediction]:
    """All five labels, with A5 reading the answers of the four others."""
    first = {label: decide(label, heads[label], cues, []) for label in FIRST_LABELS}
    known = _as_known({label: prediction.codes for label, prediction in first.items()})
    return {**first, "score_gravite": decide("score_gravite", heads["score_gravite"], cues, known)}


def _as_known(codes: Codes) -> list[Known]:
    return [{label: VALUES[label][codes[label][row]] for label in FIRST_LABELS} for row in range(len(codes["utile"]))]


def _fit_one(label: Label, inputs: Array, codes: Array, weights: Array) -> Array:
    regression = LogisticRegression(C=_C, solver="newton-cg", tol=3e-4).fit(inputs, codes, sample_weight=weights)
    fitted = np.vstack([regression.coef_.T, regression.intercept_])
    if len(regression.classes_) == 2:  # scikit-learn then gives only the second value's odds against the first
        fitted = np.hstack([np.zeros_like(fitted), fitted])
    head = np.zeros((len(fitted), len(VALUES[label])))
    head[-1] = _UNSEEN_VALUE_LOGIT
    head[:, regression.classes_] = fitted
    return head
