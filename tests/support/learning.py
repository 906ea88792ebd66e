"""Fixtures for the tests that learn from labelled tweets."""

import csv
import shutil
from functools import cache, partial

import pytest

from freemind_dagster.classifier import examples, training
from freemind_dagster.domain.labels import LABELS
from tests.support.exports import tweet
from tests.support.homes import TestHome


@cache
def _corpus():
    return list({example.question.full_text: example for example in examples.corpus()}.values())


@pytest.fixture(scope="session")
def known():
    """Invented tweets with their labels, by id."""
    return {str(1000 + number): example for number, example in enumerate(_corpus()[::12][:420])}


@pytest.fixture(scope="session")
def rows(known):
    return [
        tweet(id, example.question.full_text, f"2024-03-{1 + number // 100:02} 10:00", f"client_{number % 90}")
        for number, (id, example) in enumerate(known.items())
    ]


@pytest.fixture(scope="session")
def _original(tmp_path_factory, rows):
    home = TestHome(tmp_path_factory.mktemp("learning") / "home")
    home.load(rows[:150])
    return home


@pytest.fixture
def filled(home, _original):
    """The first 150 of `known`, labelled by the shipped model."""
    shutil.copytree(_original.root, home.root)
    return home


@pytest.fixture
def small_corpus(monkeypatch):
    """The real training, on a corpus small enough to take a second."""
    monkeypatch.setattr(training, "train", partial(training.train, invented=_corpus()[1::12]))


@pytest.fixture
def labels_file(tmp_path):
    def write(labels, name="labels.csv"):
        """`labels` gives five values for each id."""
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", *LABELS), *((id, *values) for id, values in labels.items())])
        return tmp_path / name

    return write
