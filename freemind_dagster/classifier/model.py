"""A trained model: text to cues, cues to the five labels' probabilities, and its file. It needs no scikit-learn."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from freemind_dagster.classifier import head_columns
from freemind_dagster.classifier.features import Array, extract
from freemind_dagster.classifier.metrics import stands
from freemind_dagster.classifier.vocabulary import Vocabulary
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import CHOICES, FIRST_LABELS, GRAVITY, VALUES, Label, Value

FORMAT = 2
# Weights are stored as whole numbers of this step, which compress well.
_WEIGHT_STEP = 1 / 128

# Rough shares of each value in a support timeline, in the order of VALUES.
PRIORS: dict[Label, tuple[float, ...]] = {
    "utile": (0.93, 0.07),
    **{label: tuple(choice.share for choice in choices) for label, choices in CHOICES.items()},
}
_SCORES = VALUES["score_gravite"]
# A close call goes to the rarer value: else a bill, a compliment or a grave case is lost among the common outages.
# It also goes to `utile`, as nobody reads a tweet that is not.
_LEANING: dict[Label, Array] = {
    "utile": np.array([2, 1]),
    "categorie": np.array(PRIORS["categorie"]) ** -0.1,
    "type_probleme": np.array(PRIORS["type_probleme"]) ** -0.1,
    "sentiment": np.array(PRIORS["sentiment"]) ** -0.25,
    "score_gravite": np.where(np.array(_SCORES) >= GRAVITY["tres_negatif"].base, 3, 1),
}
_PRAISE = np.array([gravity.base < 0 for gravity in GRAVITY.values()])
_ZERO = _SCORES.index(0)
_RANGES = {name: (_SCORES.index(gravity.low), _SCORES.index(gravity.high)) for name, gravity in GRAVITY.items()}

Known = Mapping[Label, Value | None]


class Prediction(NamedTuple):
    """One label for many tweets. Columns and codes are positions in `VALUES[label]`."""

    codes: Array
    probabilities: Array
    confidences: Array
    """The chance that each answer would be left as it is."""


def with_known(cues: Array, known: Sequence[Known]) -> Array:
    """What A5 reads: the cues, and a column for each answer that A1 to A4 can give."""
    columns = [cues]
    for label in FIRST_LABELS:
        answers = np.array([answers.get(label) for answers in known], dtype=object)
        columns.append(answers[:, None] == np.array(VALUES[label], dtype=object))
    return np.hstack(columns)


def decide(label: Label, head: Array, cues: Array, known: Sequence[Known]) -> Prediction:
    """Apply one label's classifier, whose last row is its bias."""
    inputs = with_known(cues, known) if label == "score_gravite" else cues
    # A dense product rounds differently with the size of the batch; a sparse one doesn't.
    rows, width = inputs.shape
    cells = inputs.ravel(), np.tile(np.arange(width), rows), np.arange(rows + 1) * width
    logits = sparse.csr_array(cells, inputs.shape) @ head[:-1] + head[-1]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return choose(label, odds / odds.sum(axis=1, keepdims=True), known)


def choose(label: Label, probabilities: Array, known: Sequence[Known]) -> Prediction:
    """The answer that these probabilities call for. Only the score reads `known`."""
    leaning = probabilities * _LEANING[label]
    if label == "sentiment":
        # Thanks are sincere or ironic, never halfway: the side is chosen first, and the median taken within it.
        praise = leaning[:, _PRAISE].sum(axis=1) > leaning[:, ~_PRAISE].sum(axis=1)
        codes = _median(leaning * (praise[:, None] == _PRAISE))
    elif label == "score_gravite":
        ranges = np.array([_RANGES.get(str(answers.get("sentiment")), (0, len(_SCORES) - 1)) for answers in known])
        codes = _median(leaning).clip(*ranges.T)
        useless = np.array([answers.get("utile") is False for answers in known])
        codes[useless], probabilities[useless] = _ZERO, np.arange(len(_SCORES)) == _ZERO
    else:
        codes = leaning.argmax(axis=1)
    near = stands(label, codes[:, None], np.arange(len(VALUES[label])))
    return Prediction(codes, probabilities, (probabilities * near).sum(axis=1).clip(max=1))


def _median(odds: Array) -> Array:
    """On a scale, the answer that is least far from the truth on average."""
    running = odds.cumsum(axis=1)
    codes: Array = (running < running[:, -1:] / 2).sum(axis=1)
    return codes


@dataclass(frozen=True, eq=False)
class Model:
    """Linear scores of the text (the cues), which all five classifiers (the heads) read."""

    vocabulary: Vocabulary
    weights: Array
    """A row for each feature and a last one for the bias; a column for each cue."""
    heads: Mapping[Label, Array]

    def predict(self, questions: Sequence[Question], labels: Sequence[Label]) -> dict[Label, Prediction]:
        """Answer `labels` for one or more questions."""
        return self.conclude(self.cues(questions), questions, labels)

    def cues(self, questions: Sequence[Question]) -> Array:
        """The slow half of `predict`: a row for each question, which depends on its text and its parent's alone."""
        return self.cues_of(extract(questions))

    def cues_of(self, features: sparse.csr_array) -> Array:
        """The same from the questions' features, for a caller who has other uses for them."""
        cues: Array = self.vocabulary.weigh(features) @ self.weights[:-1] + self.weights[-1]
        return cues

    def conclude(self, cues: Array, questions: Sequence[Question], labels: Sequence[Label]) -> dict[Label, Prediction]:
        """The quick half of `predict`."""
        known = [question.known for question in questions]
        return {label: decide(label, self.heads[label], cues, known) for label in labels}

    def to_bytes(self) -> bytes:
        """A numpy archive of plain arrays."""
        arrays = {
            "format": np.array(FORMAT),
            "bucket_gaps": np.diff(self.vocabulary.buckets, prepend=0).astype(np.int32),
            "rarity": self.vocabulary.rarity.astype(np.float16),
            "weights": np.round(self.weights / _WEIGHT_STEP).astype(np.int16).T.copy(),
            **{str(label): head for label, head in self.heads.items()},
            **head_columns.names(),
        }
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Raises ValueError for a model in another format, or with a value that is no longer declared."""
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            if file["format"] != FORMAT:
                raise ValueError(f"it has format {file['format']}, and this FreeMind reads format {FORMAT}")
            return cls(
                vocabulary=Vocabulary(np.cumsum(file["bucket_gaps"]), file["rarity"].astype(np.float32)),
                weights=np.ascontiguousarray(file["weights"].T * _WEIGHT_STEP, np.float32),
                heads=head_columns.read(file),
            )


parsed = lru_cache(maxsize=1)(Model.from_bytes)
