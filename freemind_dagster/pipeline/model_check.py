"""A model's labels beside the built-in labeller's, on tweets whose right labels are known.

As in a comparison, no table is written, and an LLM's answers go in the home's journal.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.agents.teaching import fit_to_guide
from freemind_dagster.classifier import examples
from freemind_dagster.classifier.store import SHIPPED, ModelStore, SavedModel
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.evaluation import contest
from freemind_dagster.pipeline import texts
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import checked_models, given_labels
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.queries import current_tables, samples

BUILT_IN, MODEL, BOTH = "built-in", "model", "both"
FEWEST_REVIEWS = 50
USUAL_BLEND = 0.3


class Case(NamedTuple):
    question: Question
    facts: Facts
    right: Mapping[Label, Value]
    author: str


@dataclass(frozen=True)
class Check:
    tweets: int
    reviewed: bool
    """Whether they are the home's reviewed tweets. If not, they are invented."""
    built_in: str
    blend: float
    scores: dict[str, contest.Scores]
    seconds_a_tweet: float
    """Too low if the journal had some of the answers."""


def check(settings: Settings, sample: int, say: Say) -> Check:
    home = Home(settings.home)
    built_in, cases = _reviewed(settings, home)
    reviewed = bool(cases)
    cases = (cases or _invented(settings))[:sample]
    model = Team(settings).models
    say(f"Asking {model} about {counted(len(cases), 'reviewed tweet' if reviewed else 'invented tweet')}")
    blend = settings.blend or USUAL_BLEND
    sides: dict[str, dict[str, Any]] = {BUILT_IN: {"backend": "local"}, MODEL: {"blend": None}, BOTH: {"blend": blend}}
    given, pace = {}, 0.0
    with TemporaryDirectory(prefix="freemind-check-") as folder:
        for side, changes in sides.items():
            labeller = choose_labeller(
                settings.model_copy(update=changes | {"cascade": None}),
                home,
                connect=partial(connecting.connect, settings, say),
                journal=None if home.exists() else Journal(Path(folder, "answers.sqlite")),
                built_in=built_in,
            )
            started, facts = time.monotonic(), {case.question.id: case.facts for case in cases}
            rows = texts.label_questions(labeller, [case.question for case in cases], facts, say)
            given[side] = [rows[case.question.id] for case in cases]
            if side == MODEL:
                pace = (time.monotonic() - started) / len(cases)
    scores = contest.score([case.right for case in cases], [case.author for case in cases], given, BUILT_IN)
    if home.exists():
        checked_models.add(home.journal, settings.backend, model)
    return Check(len(cases), reviewed, built_in.name, blend, scores, pace)


def _reviewed(settings: Settings, home: Home) -> tuple[SavedModel, list[Case]]:
    """A model recites the reviews that it learnt. If too few others are left, the shipped one takes its place."""
    store, accounts = ModelStore(home.models), settings.accounts
    current = store.current()
    decided = given_labels.decided(home.journal) if home.exists() else {}
    if len(decided) < FEWEST_REVIEWS:
        return current, []
    with current_tables.read(home) as db:
        ids = samples.labelled_ids(db, accounts, len(decided), decided)
        rows = samples.with_machine_labels(db, ids, (), reads_refs=True)
    cases = [Case(*texts.in_context(row, accounts), fit_to_guide(decided[row["id"]]), row["author"]) for row in rows]
    learnt = store.trained_on(current.name)
    unseen = [case for case in cases if case.question.id not in learnt]
    if len(unseen) >= FEWEST_REVIEWS:
        return current, unseen
    return (store.get(SHIPPED), cases) if len(cases) >= FEWEST_REVIEWS else (current, [])


def _invented(settings: Settings) -> list[Case]:
    cases = []
    for example in examples.for_checking():
        text, parent = example.question.full_text, example.question.ctx_before
        facts = facts_of(settings.accounts, full_text=text, ctx_before=parent)
        right = {label: getattr(example.labels, label) for label in LABELS}
        cases.append(Case(example.question, facts, right, example.author))
    return cases
