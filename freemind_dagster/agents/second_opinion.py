"""Notices, in a run's first tweets, a model that contradicts the built-in labeller where that one is sure."""

import threading
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from freemind_dagster.classifier.store import SavedModel
from freemind_dagster.domain.answers import CASCADE, Answer, Question
from freemind_dagster.domain.labels import NOT_USEFUL_FORM, VALUES, Label
from freemind_dagster.domain.progress import Say

if TYPE_CHECKING:
    from freemind_dagster.classifier.model import Model

# Good readers differ on the two scales. A wrong `utile` shows in these two, through the not-useful form.
_LABELS: tuple[Label, ...] = ("categorie", "type_probleme")
_SURE = 0.9
_FEWEST_SURE, _BATCH, _MOST = 15, 10, 200


class SecondOpinion:
    """Warns once at most. Several threads may show it the same tweets."""

    def __init__(self, built_in: SavedModel, model: str, say: Say) -> None:
        self._built_in, self._model, self._say = built_in, model, say
        self._lock = threading.Lock()
        self._seen: set[str] = set()
        self._batch: list[tuple[Question, Mapping[Label, Answer]]] = []
        self._sure = self._contradicted = 0
        self._is_over = False

    def see(self, question: Question, answers: Mapping[Label, Answer]) -> None:
        own = {label: one for label, one in answers.items() if not one.model.endswith(f"+{CASCADE}")}
        with self._lock:
            if self._is_over or question.full_text in self._seen or not own.keys() & _LABELS:
                return
            self._seen.add(question.full_text)
            self._batch.append((question, own))
            if len(self._seen) >= _FEWEST_SURE and len(self._batch) >= _BATCH:
                self._judge()

    def _judge(self) -> None:
        batch, self._batch = self._batch, []
        predictions = self._weights.predict([question for question, _ in batch], _LABELS)
        for row, (_, answers) in enumerate(batch):
            given = {label: answer.value for label, answer in answers.items()}
            if given.get("utile") is False:
                given |= NOT_USEFUL_FORM
            differs = [
                given[label] != VALUES[label][one.codes[row]]
                for label, one in predictions.items()
                if one.confidences[row] >= _SURE and given.get(label) is not None
            ]
            self._sure += bool(differs)
            self._contradicted += any(differs)
        is_poor = self._sure >= _FEWEST_SURE and 2 * self._contradicted > self._sure
        self._is_over = is_poor or len(self._seen) >= _MOST
        if is_poor:
            self._say(
                f"Warning: {self._model} contradicts the built-in labeller on {self._contradicted} of the first "
                f"{self._sure} tweets that it is sure of, so its labels may be much worse. Ctrl-C loses no answer, and "
                "`freemind doctor --quality`, with the same settings, scores them both."
            )

    @cached_property
    def _weights(self) -> "Model":
        return self._built_in.load()
