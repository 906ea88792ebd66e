"""Which value each column of a saved head stands for, so that a model outlives the declaration of a new value."""

from collections.abc import Mapping

import numpy as np

from freemind_dagster.classifier.features import Array
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, VALUES, Label, Value

# The columns of a file that names none. They describe files that exist, so a new value is never added here.
_UNNAMED: dict[Label, str] = {
    "categorie": "probleme question retour_client",
    "sentiment": """outrage_critique tres_negatif negatif mecontent legerement_negatif neutre mixte
                    legerement_positif positif tres_positif""",
    "type_probleme": "panne facturation abonnement resiliation information autre",
}
_NEVER = -1e4
"""The bias of a value that a model has no weights for. Its odds are exactly 0, and the others' don't move."""


def names() -> dict[str, Array]:
    """What a file saved today must say. It is nothing where it can be, as a model is named after its file's bytes."""
    return {
        f"{label}_values": np.array(VALUES[label])
        for label, unnamed in _UNNAMED.items()
        if list(VALUES[label]) != unnamed.split()
    }


def read(file: Mapping[str, Array]) -> dict[Label, Array]:
    """The file's heads, with a column for each of today's `VALUES`. A head's last row is its bias."""
    places = {label: _places(label, file) for label in LABELS}
    heads = {}
    for label in LABELS:
        saved = file[label]
        heads[label] = np.zeros((len(saved), len(VALUES[label])), saved.dtype)
        heads[label][-1] = _NEVER
        heads[label][:, places[label]] = saved
    # Between the cues and the bias, the score's head has a row for each answer that A1 to A4 can give.
    score = heads["score_gravite"]
    start = len(heads["utile"]) - 1
    rows = [score[:start]]
    for label in FIRST_LABELS:
        rows.append(np.zeros((len(VALUES[label]), score.shape[1]), score.dtype))
        rows[-1][places[label]] = score[start : start + len(places[label])]
        start += len(places[label])
    return heads | {"score_gravite": np.vstack([*rows, score[start:]])}


def _places(label: Label, file: Mapping[str, Array]) -> list[int]:
    """For each of the file's values, its position in `VALUES[label]`."""
    saved: list[Value] = list(VALUES[label])
    if f"{label}_values" in file:
        saved = file[f"{label}_values"].tolist()
    elif label in _UNNAMED:
        saved = [*_UNNAMED[label].split()]
    if unknown := [value for value in saved if value not in VALUES[label]]:
        raise ValueError(f"it gives {label} the value {unknown[0]}, which this FreeMind doesn't have")
    return [VALUES[label].index(value) for value in saved]
