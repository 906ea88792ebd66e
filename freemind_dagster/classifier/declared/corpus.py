"""What the invented corpus teaches a declared label."""

import csv
import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from freemind_dagster.classifier.examples import CORPUS_WEIGHTS
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.flags import fold

_OWN_FILE, _OWN_WEIGHT = "reasons_corpus.csv", 3.0
_HINTED_WEIGHT = 0.3
_HANDLE = re.compile(r"@\w+")
_ADDRESSES = ("@free", "@Freebox", "@freemobile", "@Free_1337", "#free", "#freebox", "#freemobile")
_ADDRESSED_SHARE = 0.6


class Lesson(NamedTuple):
    """A tweet with its right value for one label."""

    question: Question
    value: str
    weight: float = 1.0
    author: str = ""


def lessons(label: str) -> list[Lesson]:
    """For `service` or `motif`: the value that a row was written with, or else that of `reason_hints.toml`."""
    hints = tomllib.loads((DATA / "reason_hints.toml").read_text(encoding="utf-8"))[label]
    found = []
    for question, row, weight in _useful_rows():
        if row.get(label):
            found.append(Lesson(question, row[label], weight))
        elif value := _hinted(hints, row, with_parent=label == "service"):
            found.append(Lesson(question, value, weight * _HINTED_WEIGHT))
    return found


def background() -> list[Question]:
    """Useful tweets about anything."""
    return [question for question, _, _ in _useful_rows()]


def addressed_at_random(questions: Sequence[Question]) -> list[Question]:
    """Customers call on any of the operator's accounts, whatever the service, so its model must learn nothing there."""
    chance = random.Random(0)

    def addressed(text: str) -> str:
        addresses = " ".join(chance.sample(_ADDRESSES, chance.choice((1, 1, 2, 3))))
        return chance.choice((f"{addresses} {text}", f"{text} {addresses}"))

    return [
        replace(one, full_text=addressed(one.full_text)) if chance.random() < _ADDRESSED_SHARE else one
        for one in questions
    ]


def _useful_rows() -> Iterator[tuple[Question, Mapping[str, str], float]]:
    for name, weight in (CORPUS_WEIGHTS | {_OWN_FILE: _OWN_WEIGHT}).items():
        with (DATA / name).open(encoding="utf-8", newline="") as file:
            for number, row in enumerate(csv.DictReader(file), start=1):
                if row.get("utile") != "false":
                    yield Question(f"{name}:{number}", row["full_text"], row["ctx_before"] or None), row, weight


def _hinted(hints: Sequence[Mapping[str, Any]], row: Mapping[str, str], *, with_parent: bool) -> str | None:
    kind, category = row["type_probleme"], row["categorie"]
    hints = [one for one in hints if kind in one.get("types", [kind]) and category in one.get("categories", [category])]
    texts = [_HANDLE.sub(" ", fold(row[name])) for name in ("full_text", "ctx_before")[: 1 + with_parent]]
    for text in texts:
        for hint in hints:
            if re.search(hint["words"], text) if "words" in hint else text is texts[-1]:
                return str(hint["value"])
    return None
