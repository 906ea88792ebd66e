"""A sample of a home's tweets, labelled another way and set beside the labels that it has.

No table is written. An LLM is asked just what a run would ask, and its answers go in the home's journal, so neither
another comparison nor that run pays for them again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from freemind_dagster.agents import declared_local
from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.declared_llm import AsksDeclared, paid_as
from freemind_dagster.agents.interface import Labeller
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import Declaration, Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import LABELS, Value
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.text import decode
from freemind_dagster.pipeline import texts
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import current_tables, samples
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared

_Values = dict[str, Value | None]
"""By tweet id."""


class Change(NamedTuple):
    id: str
    label: str
    now: Value | None
    other: Value | None
    review: Value | None
    text: str


class Tally(NamedTuple):
    label: str
    changed: int
    reviewed: int
    now_agrees: int
    other_agrees: int


@dataclass(frozen=True)
class Comparison:
    other: str
    tweets: int
    reviewed: int
    labels: list[Tally]
    changes: list[Change]
    usage: Mapping[str, float | None]


def compare(settings: Settings, sample: int, say: Say, labels_file: Path | None = None) -> Comparison:
    """Up to half of the sample is reviewed tweets. `labels_file` stands for the home's `labels.toml`."""
    home = Home(settings.home)
    home.require()
    after = labels_toml.read(labels_file) if labels_file else labels_toml.load(home.root)
    connecting.check_available(settings)
    labeller = choose_labeller(settings, home, connect=partial(connecting.connect, settings, say))
    decided, accounts = given_labels.decided(home.journal), settings.accounts
    with current_tables.read(home) as db:
        before = declared.of(db)
        drawn = samples.labelled_ids(db, accounts, (sample + 1) // 2, decided) + samples.labelled_ids(
            db, accounts, sample
        )
        rows = samples.with_machine_labels(db, list(dict.fromkeys(drawn))[:sample], before, reads_refs=labeller.costly)
    if not rows:
        raise InputError(f"{home.root} has no labelled customer tweet to compare with. Start with `freemind run FILE`.")
    read = [texts.in_context(row, accounts) for row in rows]
    questions, facts = [question for question, _ in read], {question.id: own for question, own in read}
    five = texts.label_questions(labeller, questions, facts, say)
    now: dict[str, _Values] = {label: {row["id"]: row[label] for row in rows} for label in LABELS}
    other: dict[str, _Values] = {label: {tweet: row[label] for tweet, row in five.items()} for label in LABELS}
    reviews: dict[str, _Values] = {
        label: {tweet: decided[tweet][label] for tweet in five if tweet in decided} for label in LABELS
    }

    chosen = given_labels.declared_in_reviews(home.journal)
    sides = _Declared(settings, labeller, before, after, rows, say)
    sides.answer([one for one in questions if five[one.id]["utile"] is not False], {*chosen} & {*five})
    now, other = now | sides.now, other | sides.other
    for label in after:
        reviews[label.name] = {tweet: value for tweet in five if (value := label.chosen_in(chosen.get(tweet, {})))}

    changes = [
        Change(
            one.id,
            label,
            now[label][one.id],
            other[label][one.id],
            reviews.get(label, {}).get(one.id),
            decode(one.full_text),
        )
        for one in questions
        for label in now
        if now[label][one.id] != other[label][one.id]
    ]
    tallies = [_tally(label, now[label], other[label], reviews.get(label, {})) for label in now]
    return Comparison(labeller.name, len(rows), len(reviews["utile"]), tallies, changes, labeller.usage())


def _tally(label: str, now: _Values, other: _Values, reviews: _Values) -> Tally:
    agreeing = (sum(side[tweet] == value for tweet, value in reviews.items()) for side in (now, other))
    return Tally(label, sum(now[tweet] != other[tweet] for tweet in now), len(reviews), *agreeing)


class _Declared:
    """Both sides of the declared labels, under their new names. A label that one side lacks is None there."""

    def __init__(
        self,
        settings: Settings,
        labeller: Labeller,
        before: Declarations,
        after: Declarations,
        rows: list[Row],
        say: Say,
    ) -> None:
        self._llm = labeller if isinstance(labeller, AsksDeclared) else None
        self._rows, self._after, self._say = {row["id"]: row for row in rows}, after, say
        self._learners = partial(declared_local.learners, Home(settings.home), settings.accounts, say=say)
        self._earlier = {new.name: old for new in after for old in before if old.name in (new.name, *new.was)}
        self.now: dict[str, _Values] = {}
        self.other: dict[str, _Values] = {}
        for label in (*after, *(old for old in before if old not in self._earlier.values())):
            old = self._earlier.get(label.name) if label in after else label
            self.now[label.name] = dict.fromkeys(self._rows)
            if old:
                stored = {row["id"]: old.default if row["utile"] is False else row[old.name] for row in rows}
                self.now[label.name] = {tweet: label.today.get(value, value) for tweet, value in stored.items()}
            self.other[label.name] = dict.fromkeys(self._rows, label.default if label in after else None)

    def answer(self, useful: Sequence[Question], reviewed: set[str]) -> None:
        asked = [label for label in self._after if self._llm and label.by == "llm"]
        if self._llm:
            self._ask(self._llm, asked, useful)
        for name, learner in self._learners(tuple(label for label in self._after if label not in asked)).items():
            old = self._earlier.get(name)
            if old and old.definition == learner.label.definition and old.by == learner.label.by == "local":
                self.other[name] |= _guesses(learner, useful, kept=True)
                continue
            # A model recites the reviews that it learnt, so reviewed tweets go to models that have not seen them.
            self.other[name] |= _guesses(learner, [one for one in useful if one.id not in reviewed])
            judged = [one for one in useful if one.id in reviewed]
            self.other[name] |= _guesses(_without(learner, reviewed), judged)
            if old and old.by == "local":
                judged = [one for one in judged if self._rows[one.id]["utile"] is not False]
                earlier = _guesses(_without(self._learners((old,))[old.name], reviewed), judged)
                self.now[name] |= {tweet: learner.label.today.get(str(one), one) for tweet, one in earlier.items()}
            if learner.warning:
                self._say(f"Warning: {learner.warning}")

    def _ask(self, llm: AsksDeclared, labels: Sequence[Declaration], useful: Sequence[Question]) -> None:
        """As a run does: one request a tweet, for the labels that this model has not yet answered."""
        groups: defaultdict[Declarations, list[Question]] = defaultdict(list)
        for question in useful:
            row, needs = self._rows[question.id], []
            for label in labels:
                old = self._earlier.get(label.name)
                if old and row[old.step] == llm.declared_by and paid_as(old) == paid_as(label):
                    renamed = {was.name: new.name for was, new in zip(old.answers, label.answers, strict=True)}
                    self.other[label.name][question.id] = renamed.get(row[old.name])
                else:
                    needs.append(label)
            if needs:
                groups[tuple(needs)].append(question)
        for needed, questions in groups.items():
            for question, answers in llm.answer_declared(questions, needed):
                for name, answer in answers.items():
                    self.other[name][question.id] = answer.value


def _without(learner: Learner, tweets: set[str]) -> Learner:
    return replace(learner, taught=[lesson for lesson in learner.taught if lesson.question.id not in tweets])


def _guesses(learner: Learner, questions: Sequence[Question], *, kept: bool = False) -> _Values:
    """A model that is only tried must not replace the home's."""
    name, model = learner.label.name, learner if kept else replace(learner, folder=None)
    return {one.id: answers[name].value for one, answers in declared_local.answer({name: model}, questions)}
