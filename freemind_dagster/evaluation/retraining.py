"""Train the built-in labeller on what a home knows, and put it in use unless it is worse than the current one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
from sklearn.metrics import cohen_kappa_score

from freemind_dagster.agents import teaching
from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.classifier import metrics, training
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.metrics import Codes
from freemind_dagster.classifier.store import ModelStore, SavedModel, write_atomically
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, VALUES, Label, Value
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.evaluation import declared_training
from freemind_dagster.ingest.labels_file import LabelsFile, read_labels
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.warehouse import refilling

Verdict = Literal["not_worse", "worse", "unlearnable", "unmeasured"]
Figures = dict[str, float]

_MOST_FROM_AN_LLM = 3000
_LLM_WEIGHT = 0.3
_ENOUGH_TO_JUDGE = 30
_ENOUGH_FOR_CHANCE = 100
_LEAST_KAPPA = 0.15
_TOLERANCE = 0.01
_WORST_MEAN_ERROR = 5


@dataclass(frozen=True)
class Outcome:
    sources: dict[str, int]
    """How many tweets came from `files`, `reviews` and `llm`, and how many were `unlabelled`."""
    scored: int
    current: str
    current_figures: Figures
    new: str
    new_figures: Figures
    calibration: dict[Label, float]
    verdict: Verdict
    in_use: str
    declared: dict[str, declared_training.Learnt] = field(default_factory=dict)
    """The declared labels that the team has taught something."""


def learn(
    settings: Settings,
    file: Path | None,
    say: Say,
    *,
    from_llm: bool = False,
    replace_files: bool = False,
    force: bool = False,
) -> Outcome:
    """A file that has declared labels alone leaves the model of the five as it is."""
    home = Home(settings.home)
    home.require()
    with home.warehouse.read() as db:
        refilling.refuse(db)
    current, declarations = ModelStore(home.models).current().name, labels_toml.load(home.root)
    read = _read(home, file, declarations, say) if file else LabelsFile({}, [])
    earlier = {} if replace_files else given_labels.declared_in_files(home.journal)
    files = earlier | {tweet: {**earlier.get(tweet, {}), **chosen} for tweet, chosen in read.declared.items()}
    learnt, learners = declared_training.rehearse(home, settings.accounts, declarations, files, say, force=force)
    if read.labels or from_llm or not file:
        outcome = _learn_five(settings, read.labels, say, from_llm=from_llm, replace_files=replace_files, force=force)
        if outcome.verdict == "unlearnable" and not force:
            return outcome
    else:
        given_labels.keep_file(home.journal, {}, replace=replace_files)
        outcome = Outcome({}, 0, current, {}, current, {}, {}, "unmeasured", current)
    given_labels.keep_declared(home.journal, read.declared)
    for learner in learners:
        learner.content  # noqa: B018 - trains it now, so that the next run need not
    return replace(outcome, declared=learnt)


def _learn_five(
    settings: Settings, given: given_labels.ById, say: Say, *, from_llm: bool, replace_files: bool, force: bool
) -> Outcome:
    home, accounts = Home(settings.home), settings.accounts
    store = ModelStore(home.models)
    current = store.current()
    with home.warehouse.read() as db:
        by_llm = labelled_tweets.by_an_llm(db, _MOST_FROM_AN_LLM) if from_llm else {}
        customers = teaching.questions_of(
            labelled_tweets.customer_sample(db, accounts, training.MAX_UNLABELLED), accounts.brand
        )
    if from_llm and not by_llm:
        raise InputError("No tweet has five labels from an LLM. Run with --backend ollama first, or drop --from-llm.")

    # Where two sources label a tweet, a review outranks a file, and both outrank an LLM.
    reviews = given_labels.decided(home.journal)
    files = _without(({} if replace_files else given_labels.from_files(home.journal)) | given, reviews)
    parts = {
        "reviews": teaching.examples_of(home, accounts, reviews),
        "files": teaching.examples_of(home, accounts, files),
        "llm": teaching.examples_of(home, accounts, _without(by_llm, reviews | files), _LLM_WEIGHT),
    }
    # In one order, so that the same labels give the same model whichever way they came.
    examples = sorted((example for part in parts.values() for example in part), key=lambda row: row.question.id)
    learnt = {example.question.id for example in examples}
    unlabelled = [question for question in customers if question.id not in learnt]
    say(f"Training on the corpus, {counted(len(examples), 'labelled tweet')} and {len(unlabelled):,} unlabelled ones")
    trained = training.train(examples, unlabelled)

    held_out = metrics.with_not_useful_form({k: p.codes for k, p in trained.held_out.items()}) if examples else {}
    judges = _judges(examples)
    verdict, before, after = _compare(examples, judges, _honest_answers(store, current, examples), held_out)
    if verdict != "unlearnable" or force:
        given_labels.keep_file(home.journal, given, replace=replace_files)
    name = store.save(trained.model, trained.tweet_ids, after).name
    _keep_held_out(store, name, examples, held_out)
    in_use = store.use(name).name if force or verdict in ("not_worse", "unmeasured") else current.name
    sources = {source: len(part) for source, part in parts.items()} | {"unlabelled": len(unlabelled)}
    calibration = trained.cross_validated.calibration if trained.cross_validated else {}
    return Outcome(sources, len(judges), current.name, before, name, after, calibration, verdict, in_use)


def _read(home: Home, file: Path, declarations: Declarations, say: Say) -> LabelsFile:
    with home.warehouse.read() as db:
        known = labelled_tweets.ids(db)
    read = read_labels(file, known, declarations)
    for warning in read.warnings:
        say(f"Warning: {warning}")
    if misfits := [tweet for tweet, given in read.labels.items() if teaching.fit_to_guide(given) != given]:
        say(
            f"Warning: {file}: labels that break the not-useful form or the sentiment's range are learnt as the "
            f"checker would correct them ({counted(len(misfits), 'tweet')}, first {misfits[0]})."
        )
    return read


def _without(labels: given_labels.ById, others: given_labels.ById) -> given_labels.ById:
    return {tweet: given for tweet, given in labels.items() if tweet not in others}


def _judges(examples: Sequence[Example]) -> list[int]:
    """The rows that models are compared on: people's labels, and an LLM's only where those are too few."""
    trusted = [row for row, example in enumerate(examples) if example.weight > _LLM_WEIGHT]
    return trusted if len(trusted) >= _ENOUGH_TO_JUDGE else list(range(len(examples)))


def _compare(examples: Sequence[Example], rows: list[int], old: Codes, new: Codes) -> tuple[Verdict, Figures, Figures]:
    if not rows:
        return "unmeasured", {}, {}
    truth = metrics.encode(examples[row].labels.model_dump() for row in rows)
    old, new = ({label: codes[label][rows] for label in LABELS} for codes in (old, new))
    before, after = metrics.figures(truth, old), metrics.figures(truth, new)
    # Against labels that belong to other tweets, a model that gives the commonest answers beats a good one.
    kappas = [cohen_kappa_score(truth[label], new[label]) for label in FIRST_LABELS if len(set(truth[label])) > 1]
    if len(rows) >= _ENOUGH_FOR_CHANCE and kappas and fmean(kappas) < _LEAST_KAPPA:
        return "unlearnable", before, after
    gains = [
        (after[name] - before[name]) / (-_WORST_MEAN_ERROR if name.endswith("error") else 1)
        for name in after
        if not np.isnan(after[name] - before[name])
    ]
    # Retraining moves the figures a little by itself, and one tweet moves them by more when there are few.
    return ("worse" if fmean(gains) < -max(_TOLERANCE, 1 / len(rows)) else "not_worse"), before, after


def _honest_answers(store: ModelStore, model: SavedModel, examples: Sequence[Example]) -> Codes:
    """A model recites the tweets that it learnt. For those, take what it answered when their author was held out."""
    labeller, file = LocalLabeller(model), _held_out_file(store, model.name)
    answers: dict[str, dict[Label, Value | None]] = json.loads(file.read_bytes()) if file.exists() else {}
    unseen = [example.question for example in examples if example.question.id not in answers]
    for question, first in labeller.answer(unseen, FIRST_LABELS):
        answers[question.id] = {label: answer.value for label, answer in first.items()}
    informed = [replace(question, known=dict(answers[question.id])) for question in unseen]
    for question, last in labeller.answer(informed, ["score_gravite"]):
        answers[question.id]["score_gravite"] = last["score_gravite"].value
    return metrics.with_not_useful_form(metrics.encode(answers[example.question.id] for example in examples))


def _keep_held_out(store: ModelStore, name: str, examples: Sequence[Example], codes: Codes) -> None:
    answers: Mapping[str, Mapping[Label, Value]] = {
        example.question.id: {label: VALUES[label][codes[label][row]] for label in LABELS}
        for row, example in enumerate(examples)
    }
    write_atomically(_held_out_file(store, name), json.dumps(answers).encode())


def _held_out_file(store: ModelStore, name: str) -> Path:
    return store.folder / "held-out" / f"{name}.json"
