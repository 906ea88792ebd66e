"""How well the stored labels agree with a reference."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from freemind_dagster.classifier import metrics
from freemind_dagster.classifier.features import Array
from freemind_dagster.classifier.metrics import MISSING, Codes, Integers
from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.domain.declarations import Chosen, Declaration
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import LABELS, VALUES, Label, Labels, Value
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.queries.published_tables import published
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared

Reference = Mapping[str, Mapping[Label, Value]]

_NOTHING_TO_SCORE = "None of these tweets is a customer's with published labels. Label them with `freemind run`."
_RESAMPLES = 1000
_BINS = 10
_WORST = 10
_FULL_MISTAKE: dict[Label, int] = {"sentiment": 3, "score_gravite": 6}
"""The steps on each scale that count as much as a wrong category."""


@dataclass(frozen=True)
class ClassResult:
    value: Value
    reference: int
    given: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class Bin:
    tweets: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class LabelResult:
    accuracy: float
    invalid: int
    classes: list[ClassResult]
    """The values that either side gave, in the order of `confusion`'s rows (reference) and columns (given)."""
    confusion: list[list[int]]
    calibration_error: float | None
    calibration: list[Bin]


@dataclass(frozen=True)
class Mistake:
    id: str
    full_text: str
    reference: dict[Label, Value]
    given: dict[Label, Value | None]
    """Both hold only the labels that differ."""


@dataclass(frozen=True)
class Report:
    tweets: int
    models: dict[str, int]
    """How many of the tweets each model gave a label for."""
    trained_on: int
    """The tweets that their own model had learnt from."""
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float] | None]
    labels: dict[str, LabelResult]
    worst_errors: list[Mistake]
    warnings: list[str]


@dataclass(frozen=True)
class StrategyResult:
    tweets: int
    unanswered: int
    requests: int
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float] | None]


def scorable(home: Home, reference: Reference) -> list[Row]:
    """The customers' tweets in `reference`, with their published labels."""
    with published(home) as db:
        rows = labelled_tweets.to_score(db, reference)
    if not rows:
        raise InputError(_NOTHING_TO_SCORE)
    return rows


def score_strategy(
    rows: Sequence[Row], reference: Reference, labels: Mapping[str, Labels | None], requests: int
) -> StrategyResult:
    """Score labels that are not stored. None stands for no answer, which is wrong."""
    tried = [row for row in rows if row["id"] in labels]
    answers = [labels[row["id"]] for row in tried]
    truth = metrics.encode(reference[row["id"]] for row in tried)
    given = metrics.encode(answer.model_dump() if answer else dict.fromkeys(LABELS) for answer in answers)
    intervals = _intervals(truth, given, [row["author"] for row in tried])
    return StrategyResult(len(tried), answers.count(None), requests, metrics.figures(truth, given), intervals)


def evaluate(home: Home, reference: Reference, warnings: Sequence[str] = ()) -> Report:
    rows = scorable(home, reference)
    truth, given = metrics.encode(reference[row["id"]] for row in rows), metrics.encode(rows)
    models = [{row[f"{label}_model"] for label in LABELS} - {None} for row in rows]
    counts = Counter(model for own in models for model in sorted(own))
    store = ModelStore(home.models)
    learnt = {model: frozenset().union(*map(store.trained_on, model.split("+"))) for model in counts}
    trained_on = sum(any(row["id"] in learnt[model] for model in own) for row, own in zip(rows, models, strict=True))
    return Report(
        tweets=len(rows),
        models=dict(counts.most_common()),
        trained_on=trained_on,
        figures=metrics.figures(truth, given),
        intervals=_intervals(truth, given, [row["author"] for row in rows]),
        labels={label: _label_result(label, truth[label], given[label], rows) for label in LABELS},
        worst_errors=_worst(rows, reference, truth, given),
        warnings=[*warnings, *_warnings(rows, len(reference), trained_on), *_outdated(store, counts)],
    )


def with_declared(report: Report | None, home: Home, reference: Mapping[str, Chosen]) -> Report:
    """Add the declared labels that `reference` gives values for."""
    with published(home) as db:
        asked = {one: [tweet for tweet in reference if one.name in reference[tweet]] for one in declared.of(db)}
        found = {label: labelled_tweets.declared_to_score(db, label, ids) for label, ids in asked.items() if ids}
    if report is None:
        models = {(row["id"], row["llm_model"]) for rows in found.values() for row in rows}
        if not models:
            raise InputError(_NOTHING_TO_SCORE)
        counts = Counter(model for _, model in sorted(models, key=str) if model)
        report = Report(len({tweet for tweet, _ in models}), dict(counts.most_common()), 0, {}, {}, {}, [], [])
    taught = given_labels.declared_in_files(home.journal), given_labels.declared_in_reviews(home.journal)
    for label, rows in found.items():
        if rows:
            report = _with_label(report, label, rows, [reference[row["id"]][label.name] for row in rows])
        learnt = sum(any(label.chosen_in(given.get(row["id"], {})) for given in taught) for row in rows)
        if learnt and label.by == "local":
            report.warnings.append(f"Tweets that {label.name} learns from, which may flatter its figures: {learnt:,}.")
    return report


def _with_label(report: Report, label: Declaration, rows: Sequence[Row], right: Sequence[str]) -> Report:
    truth = np.array([label.names.index(value) for value in right])
    given = np.array([label.names.index(row["value"]) if row["value"] else MISSING for row in rows])

    def figures(chosen: Integers) -> dict[str, float]:
        pair = truth[chosen], given[chosen]
        return {f"{label.name}_accuracy": metrics.accuracy(*pair), f"{label.name}_macro_f1": metrics.macro_f1(*pair)}

    sure = np.array([row["confidence"] is not None for row in rows])
    confidences = np.array([row["confidence"] for row in rows if row["confidence"] is not None])
    return replace(
        report,
        figures=report.figures | figures(np.arange(len(rows))),
        intervals=report.intervals | bootstrap(figures, [row["author"] for row in rows]),
        labels=report.labels | {label.name: _result(label.names, truth, given, confidences, (truth == given)[sure])},
    )


def _warnings(rows: Sequence[Row], referenced: int, trained_on: int) -> list[str]:
    decided = sum(row["label_source"] == "human" for row in rows)
    invalid = sum(any(row[label] is None for label in LABELS) for row in rows)
    sentences = {
        "that the model was trained on, which flatters these figures; score other tweets": trained_on,
        "left out, as they are not by customers or have no published labels": referenced - len(rows),
        "that a person decided, for which the machine's labels were scored": decided,
        "with an invalid answer, which is wrong for accuracy and F1 and left out of kappa and the mean error": invalid,
    }
    return [f"Tweets {sentence}: {count:,}." for sentence, count in sentences.items() if count]


def _outdated(store: ModelStore, models: Mapping[str, int]) -> list[str]:
    current = store.current().name
    built_in = {store.get("shipped").name, *(version.name for version in store.versions())}
    if others := sorted((built_in & models.keys()) - {current}):
        return [f"These are {others[0]}'s labels, and {current} is now in use. `freemind run --relabel` applies it."]
    return []


def _intervals(truth: Codes, given: Codes, authors: Sequence[str]) -> dict[str, tuple[float, float] | None]:
    def figures(rows: Integers) -> dict[str, float]:
        return metrics.figures(*({label: side[label][rows] for label in LABELS} for side in (truth, given)))

    return bootstrap(figures, authors)


def bootstrap(
    figures: Callable[[Integers], dict[str, float]], authors: Sequence[str]
) -> dict[str, tuple[float, float] | None]:
    """95% percentile bootstrap. It draws authors, not tweets: one person's tweets go wrong together."""
    distinct, author_of = np.unique(authors, return_inverse=True)
    random, draws = np.random.default_rng(0), []
    for _ in range(_RESAMPLES):
        times = np.bincount(random.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        rows = np.repeat(np.arange(len(authors)), times[author_of])
        draws.append(figures(rows))
    intervals: dict[str, tuple[float, float] | None] = dict.fromkeys(draws[0])
    for name in intervals:
        values = [draw[name] for draw in draws if not np.isnan(draw[name])]
        if values and len(distinct) > 1:
            intervals[name] = float(np.quantile(values, 0.025)), float(np.quantile(values, 0.975))
    return intervals


def _label_result(label: Label, truth: Integers, given: Integers, rows: Sequence[Row]) -> LabelResult:
    values = VALUES[label]
    # A confidence is about the agent's own answer, before the checker.
    sure = [(row, code) for row, code in zip(rows, truth, strict=True) if row[f"{label}_confidence"] is not None]
    confidences = np.array([row[f"{label}_confidence"] for row, _ in sure])
    pairs = np.array([(values.index(row[f"{label}_answer"]), code) for row, code in sure], np.int64).reshape(-1, 2)
    return _result(values, truth, given, confidences, metrics.stands(label, *pairs.T))


def _result(
    values: Sequence[Value], truth: Integers, given: Integers, confidences: Array, correct: Array
) -> LabelResult:
    """`correct` goes with `confidences`, which some tweets may lack."""
    confusion = metrics.confusion(truth, given, len(values))
    used = np.union1d(truth, given[given != MISSING])
    classes = []
    for code in used:
        right, true, said = int(confusion[code, code]), int((truth == code).sum()), int((given == code).sum())
        precision, recall = (right / count if count else None for count in (said, true))
        classes.append(ClassResult(values[code], true, said, precision, recall, 2 * right / (true + said)))
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return LabelResult(
        accuracy=metrics.accuracy(truth, given),
        invalid=int((given == MISSING).sum()),
        classes=classes,
        confusion=confusion[np.ix_(used, used)].tolist(),
        calibration_error=metrics.calibration_error(confidences, correct, _BINS) if len(confidences) else None,
        calibration=[
            Bin(int(inside.sum()), float(confidences[inside].mean()), float(correct[inside].mean()))
            for inside in np.unique(bins)[:, None] == bins
        ],
    )


def _worst(rows: Sequence[Row], reference: Reference, truth: Codes, given: Codes) -> list[Mistake]:
    """Each wrong label weighs 1; on a scale, it weighs by its distance."""
    weights = np.zeros(len(rows))
    for label in LABELS:
        gap = np.abs(truth[label] - given[label])
        weight = gap / _FULL_MISTAKE[label] if label in _FULL_MISTAKE else gap > 0
        weights += np.where(given[label] == MISSING, 1, weight)
    mistakes = []
    for row in (rows[place] for place in np.argsort(-weights, kind="stable")[:_WORST] if weights[place]):
        wrong = {label: value for label, value in reference[row["id"]].items() if value != row[label]}
        mistakes.append(Mistake(row["id"], row["full_text"], wrong, {label: row[label] for label in wrong}))
    return mistakes
