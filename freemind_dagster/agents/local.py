"""The built-in labeller behind the labeller interface."""

import hashlib
from collections.abc import Generator, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Self

from freemind_dagster.agents.interface import Answered
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.labels import VALUES, Label


class LocalLabeller:
    prompt_version = None
    costly = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = self.model = f"local-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"

    @classmethod
    def load(cls, models_dir: Path) -> Self:
        return cls(DATA / "model" / "shipped.npz")

    def answer(self, questions: Iterable[Question], labels: Sequence[Label]) -> Generator[Answered, None, None]:
        from freemind_dagster.classifier.model import Model

        model, remaining = Model.read(self._path), iter(questions)
        while batch := list(islice(remaining, 4096)):
            tables = {label: table.tolist() for label, table in model.probabilities(batch, labels).items()}
            for row, question in enumerate(batch):
                yield question, {label: self._answer(label, tables[label][row]) for label in labels}

    def _answer(self, label: Label, row: list[float]) -> Answer:
        best = max(row)
        return Answer(VALUES[label][row.index(best)], self.model, best, dict(zip(VALUES[label], row, strict=True)))

    def usage(self) -> Mapping[str, float | None]:
        return {}
