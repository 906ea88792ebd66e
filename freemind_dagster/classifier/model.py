"""Five linear classifiers over one set of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from freemind_dagster.classifier.features import BUCKETS, Array, extract
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, LABELS, VALUES, Label


def matrix(questions: Sequence[Question]) -> sparse.csr_array:
    features = extract(questions)
    counts = (features.words @ features.pieces + features.terms).tocsr()
    counts.sum_duplicates()
    counts.data = 1 + np.log(counts.data)
    return counts


def weigh(counts: sparse.csr_array, buckets: Array, idf: Array) -> sparse.csr_array:
    weighted = counts[:, buckets] @ sparse.diags_array(idf)
    weighted.sort_indices()
    return sparse.diags_array(1 / np.sqrt((weighted * weighted).sum(axis=1) + 1e-9)) @ weighted


def known(questions: Sequence[Question]) -> sparse.csr_array:
    rows = [[q.known.get(label) == v for label in FIRST_LABELS for v in VALUES[label]] for q in questions]
    return sparse.csr_array(np.array(rows, np.float32))


@dataclass(frozen=True)
class Model:
    arrays: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> "Model":
        with np.load(path) as file:
            return cls({name: file[name] if name == "buckets" else file[name].astype(np.float32) for name in file})

    def probabilities(self, questions: Sequence[Question], labels: Sequence[Label]) -> dict[Label, Array]:
        text = weigh(matrix(questions), self.arrays["buckets"], self.arrays["idf"])
        result = {}
        for label in labels:
            inputs = sparse.hstack([text, known(questions)]).tocsr() if label == "score_gravite" else text
            odds = np.exp(inputs @ self.arrays[label] + self.arrays[f"{label}_bias"])
            if label == "score_gravite":
                for row, question in zip(odds, questions, strict=True):
                    gravity = GRAVITY.get(str(question.known.get("sentiment")))
                    low, high = (gravity.low, gravity.high) if gravity else (-10, 10)
                    if question.known.get("utile") is False:
                        low = high = 0
                    row[: low + 10] = row[high + 11 :] = 0
            result[label] = odds / odds.sum(axis=1, keepdims=True)
        return result


def rebuild(corpus: Path, out: Path) -> None:
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    rows = pd.read_csv(corpus).to_dict("records")
    questions = [Question("", row["full_text"], known={k: row[k] for k in FIRST_LABELS}) for row in rows]
    counts = matrix(questions)
    seen = np.bincount(counts.indices, minlength=BUCKETS)
    buckets = np.flatnonzero(seen >= 4)
    arrays = {"idf": np.log(len(rows) / seen[buckets]) + 1}
    text = weigh(counts, buckets, arrays["idf"])
    useful = np.array([row["utile"] for row in rows])
    for label in LABELS:
        inputs = sparse.hstack([text, known(questions)]).tocsr() if label == "score_gravite" else text
        keep = useful | (label in ("utile", "sentiment"))
        truth = np.array([VALUES[label].index(row[label]) for row in rows])
        fit = LogisticRegression(C=10, solver="newton-cg", tol=1e-3).fit(inputs[keep], truth[keep])
        weights, bias = np.zeros((inputs.shape[1], len(VALUES[label]))), np.full(len(VALUES[label]), -20.0)
        if label == "utile":
            weights[:, 1], bias = fit.coef_[0], np.array([0, fit.intercept_[0]])
        else:
            weights[:, fit.classes_], bias[fit.classes_] = fit.coef_.T, fit.intercept_
        arrays |= {label: np.round(weights * 32) / 32, f"{label}_bias": bias}
    np.savez_compressed(out, buckets=buckets.astype(np.int32), **{k: v.astype(np.float16) for k, v in arrays.items()})
