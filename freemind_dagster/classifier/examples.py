"""Labelled tweets to learn from, and the invented ones that ship with FreeMind."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.labels import Labels

# The closer a file is to a real timeline, in its style and in how harshly it reads a tone, the more its rows count.
CORPUS_WEIGHTS = {
    "training_corpus.csv": 1.0,
    "training_timeline.csv": 2.0,
    "training_lifelike.csv": 3.0,
    "training_varied.csv": 2.5,
}


@dataclass(frozen=True, slots=True)
class Example:
    """A tweet with its right labels."""

    question: Question
    labels: Labels
    author: str
    """Cross-validation keeps an author's tweets together, as they resemble each other."""
    weight: float = 1.0
    """Above 0. 1 suits a person's decision, and less a label that deserves less trust."""


def corpus() -> list[Example]:
    """The invented tweets, each by an author of its own."""
    return [example for name, weight in CORPUS_WEIGHTS.items() for example in _read(name, weight)]


def for_checking() -> list[Example]:
    """Other invented tweets, which no model learns from and no prompt shows."""
    return list(_read("check_tweets.csv"))


def _read(name: str, weight: float = 1) -> Iterator[Example]:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file), start=1):
            question = Question(f"{name}:{number}", row["full_text"], row["ctx_before"] or None)
            yield Example(question, Labels.model_validate(row, strict=False), question.id, weight)
