"""The built-in labeller on whole columns. It needs no home, so it can run in another process or on another machine."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from freemind_dagster.classifier.declared.model import DeclaredModel, Guess, Panel
from freemind_dagster.classifier.features import Array, extract
from freemind_dagster.classifier.model import Known, decide, parsed
from freemind_dagster.domain.answers import LEAST_PROBABILITY, Question
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.labels import FIRST_LABELS, VALUES, Label

READS = ("id", "day", "input_hash", "full_text", "ctx_before", *FIRST_LABELS)
"""The columns of a batch of questions that it uses. The four labels are there for A5."""

# Enough to spread numpy's overhead, while the features' arrays stay at a few megabytes.
_AT_A_TIME = 1024
_STEPS = 10_000
_NUMBERS = pa.array([repr(step / _STEPS) for step in range(_STEPS + 1)])


class Weights(NamedTuple):
    """The models' files."""

    five: bytes = b""
    declared: tuple[tuple[str, bytes], ...] = ()
    """By label."""


@lru_cache(maxsize=1)
def panel(declared: tuple[tuple[str, bytes], ...]) -> Panel:
    return Panel({label: DeclaredModel.from_bytes(content) for label, content in declared})


def label_batch(
    weights: Weights, questions: pa.RecordBatch, labels: Sequence[Label], brand: Brand = FREE
) -> pa.RecordBatch:
    """For each label, the columns `<label>`, `<label>_confidence` and `<label>_probabilities`.

    A5 reads the answers given in this call, or else those that came with the questions. Each declared label of
    `weights` gets the first two columns, from the same features.
    """
    texts = zip(questions["full_text"].to_pylist(), questions["ctx_before"].to_pylist(), strict=True)
    tweets = [Question("", text, parent, brand=brand) for text, parent in texts]
    cues: list[Array] = []
    guesses: list[dict[str, Guess]] = []
    for start in range(0, len(tweets), _AT_A_TIME):
        features = extract(tweets[start : start + _AT_A_TIME])
        if labels:
            cues.append(parsed(weights.five).cues_of(features))
        if weights.declared:
            guesses.append(panel(weights.declared).guess(features))
    columns = {name: questions[name] for name in questions.schema.names if name not in ("full_text", "ctx_before")}
    for name, _ in weights.declared:
        values, codes, confidences = zip(*(guess[name] for guess in guesses), strict=True)
        columns[name] = pa.array(values[0]).take(np.concatenate(codes))
        columns[f"{name}_confidence"] = pa.array(np.concatenate(confidences))
    for label in labels:
        known: Sequence[Known] = ()
        if label == "score_gravite":
            known = pa.table({first: columns[first] for first in FIRST_LABELS}).to_pylist()
        prediction = decide(label, parsed(weights.five).heads[label], np.vstack(cues), known)
        columns[label] = pa.array(VALUES[label]).take(prediction.codes)
        columns[f"{label}_confidence"] = pa.array(prediction.confidences, pa.float64())
        columns[f"{label}_probabilities"] = _likely(label, prediction.probabilities)
    return pa.record_batch(columns)


def _likely(label: Label, probabilities: Array) -> pa.Array:
    """Each row as a JSON object of its likely values."""
    keys = pa.array([json.dumps({value: 0})[1:-2] for value in VALUES[label]])
    kept = probabilities >= LEAST_PROBABILITY
    numbers = _NUMBERS.take(np.rint(probabilities[kept].astype(np.float64) * _STEPS).astype(np.int32))
    entries = pc.binary_join_element_wise(keys.take(np.nonzero(kept)[1]), numbers, "")
    rows = pa.ListArray.from_arrays(np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32), entries)
    return pc.binary_join_element_wise("{", pc.binary_join(rows, ", "), "}", "")
