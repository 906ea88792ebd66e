"""An evaluation as tables of text, which the terminal and the page both show."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from freemind_dagster.domain.labels import Value

if TYPE_CHECKING:
    from freemind_dagster.evaluation.scoring import LabelResult, Mistake, Report, StrategyResult


class TextTable(NamedTuple):
    columns: list[str]
    rows: list[list[str]]


def number(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def word(value: Value | None) -> str:
    return "invalid" if value is None else str(value).lower()


def subject(report: "Report") -> str:
    models = ", ".join(f"{model} ({tweets:,})" for model, tweets in report.models.items())
    return f"Customer tweets scored: {report.tweets:,}, labelled by {models}."


def figures(report: "Report") -> TextTable:
    rows = [[name, number(value), _interval(report.intervals[name])] for name, value in report.figures.items()]
    return TextTable(["figure", "value", "95% interval"], rows)


def strategies(results: Mapping[str, "StrategyResult"]) -> TextTable:
    each = list(results.values())
    rows = [
        *(
            [name, *(f"{number(r.figures[name])} ({_interval(r.intervals[name])})" for r in each)]
            for name in each[0].figures
        ),
        *([name, *(f"{getattr(r, name):,}" for r in each)] for name in ("tweets", "unanswered", "requests")),
    ]
    return TextTable(["figure (95% interval)", *results], rows)


def _interval(ends: tuple[float, float] | None) -> str:
    return " to ".join(map(number, ends)) if ends else "-"


def summary(result: "LabelResult") -> str:
    invalid = f", {result.invalid:,} invalid" if result.invalid else ""
    return f"accuracy {number(result.accuracy)}, calibration error {number(result.calibration_error)}{invalid}"


def classes(result: "LabelResult") -> TextTable:
    rows = [
        [word(row.value), f"{row.reference:,}", f"{row.given:,}", *map(number, (row.precision, row.recall, row.f1))]
        for row in result.classes
    ]
    return TextTable(["value", "reference", "given", "precision", "recall", "F1"], rows)


def confusion(result: "LabelResult") -> TextTable:
    """Long names head their column by their row's number, so that the table fits a terminal."""
    heads = names = [word(row.value) for row in result.classes]
    if len("".join(names)) > 60:
        heads = [f"({place})" for place in range(1, len(names) + 1)]
        names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
    rows = [[name, *(str(n or ".") for n in counts)] for name, counts in zip(names, result.confusion, strict=True)]
    return TextTable(["reference \\ given", *heads], rows)


def differences(mistake: "Mistake") -> str:
    return "; ".join(
        f"{label} {word(mistake.given[label])}, not {word(value)}" for label, value in mistake.reference.items()
    )
