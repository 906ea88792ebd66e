"""The built-in classifiers behind the labeller interface."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from freemind_dagster.agents.interface import Answered
from freemind_dagster.classifier.store import ModelStore, SavedModel
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.labels import VALUES, Label

if TYPE_CHECKING:
    from freemind_dagster.classifier.model import Model, Prediction

# Enough to spread numpy's overhead, while a batch's arrays stay at a few megabytes.
_BATCH = 1024


class LocalLabeller:
    """Needs no server and no download. The weights are read at the first question."""

    prompt_version = None
    costly = False

    def __init__(self, saved: SavedModel) -> None:
        self.saved = saved
        self.name = self.model = saved.name

    @classmethod
    def load(cls, models_dir: Path) -> Self:
        """The home's current model if it has trained one, else the shipped one."""
        return cls(ModelStore(models_dir).current())

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        remaining = iter(questions)
        while batch := list(islice(remaining, _BATCH)):
            predictions = self._weights.predict(batch, labels)
            answers = {label: self._answers(label, prediction) for label, prediction in predictions.items()}
            for question in batch:
                yield question, {label: next(column) for label, column in answers.items()}

    def usage(self) -> Mapping[str, float | None]:
        return {}

    @cached_property
    def _weights(self) -> "Model":
        return self.saved.load()

    def _answers(self, label: Label, prediction: "Prediction") -> Iterator[Answer]:
        values = VALUES[label]
        for code, row, confidence in zip(*(column.tolist() for column in prediction), strict=True):
            yield Answer(values[code], self.model, confidence, dict(zip(values, row, strict=True)))
