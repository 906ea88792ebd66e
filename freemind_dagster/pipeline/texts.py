"""Labelling texts that are in no home: the same agents and the same checker, with no thread and no table."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from freemind_dagster.agents import declared_local
from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.declared_llm import AsksDeclared
from freemind_dagster.agents.interface import Labeller, Sampling
from freemind_dagster.domain.answers import Answer, Question, counted_in_confidence
from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import AGENT, FIRST_LABELS, Label
from freemind_dagster.domain.progress import Progress, Say
from freemind_dagster.domain.results import LabelledText, labelled_text
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.ingest.notes import is_damaged
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts, facts_of
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

_TEXTS = ("full_text", "ctx_before", "ctx_after", "ctx_refs")
_FACTS = ("full_text", "ctx_before", "parent_author", "retweeted_author", "ref_authors", "ref_texts")

_Answers = dict[str, dict[Label, Answer]]


def label_texts(settings: Settings, texts: Sequence[str], say: Say, answers: Path | None) -> list[LabelledText]:
    """A home only lends its trained model and its reviews. An LLM's answers go in a journal of their own, `answers`."""
    # Equal texts are one question, named by the rank of the first.
    questions: dict[str, Question] = {}
    accounts = settings.accounts
    for rank, text in enumerate(texts, start=1):
        _require_text(rank, text)
        questions.setdefault(text, Question(str(rank), str(text), brand=accounts.brand))
    declarations = labels_toml.load(settings.home)
    connecting.check_available(settings)
    with TemporaryDirectory(prefix="freemind-label-") as folder:
        labeller = choose_labeller(
            settings,
            Home(settings.home),
            connect=partial(connecting.connect, settings, say),
            journal=Journal(answers or Path(folder, "answers.sqlite")),
        )
        facts = {one.id: facts_of(accounts, full_text=one.full_text) for one in questions.values()}
        rows = label_questions(labeller, list(questions.values()), facts, say)
        useful = [one for one in questions.values() if rows[one.id]["utile"] is not False]
        _add_declared(settings, declarations, labeller, useful, rows, say)
    results = {text: labelled_text(rows[question.id]) for text, question in questions.items()}
    return [results[text] for text in texts]


def in_context(row: Row, accounts: Accounts) -> tuple[Question, Facts]:
    """A home's tweet, as a run shows it to the agents and to the checker."""
    question = Question(row["id"], **{name: row[name] for name in _TEXTS}, brand=accounts.brand)
    return question, facts_of(accounts, **{name: row[name] for name in _FACTS})


def label_questions(
    labeller: Labeller, questions: Sequence[Question], facts: Mapping[str, Facts], say: Say
) -> dict[str, dict[str, Any]]:
    """The five checked labels, by id."""
    given = _ask_every_agent(labeller, questions, say) if questions else {}
    return {one.id: _checked(one, given[one.id], facts[one.id]) for one in questions}


def _require_text(rank: int, text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"Text {rank} is {text!r:.40}, not a string. Leave it out, or replace it with one.")
    if is_damaged(text):
        raise InputError(f"Text {rank} holds bytes that are not whole characters. Give it in UTF-8.")


def _ask_every_agent(labeller: Labeller, questions: Sequence[Question], say: Say) -> _Answers:
    given: _Answers = {question.id: {} for question in questions}

    def ask(asked: Sequence[Question], labels: Sequence[Label]) -> None:
        progress = Progress(say, ", ".join(AGENT[label] for label in labels), len(asked))
        with closing(labeller.answer(asked, labels)) as answered:
            for question, answers in answered:
                # The probabilities of every value would take most of the memory.
                given[question.id] |= {label: replace(one, probabilities=None) for label, one in answers.items()}
                progress.advance()

    if isinstance(labeller, Sampling):
        labeller.prepare(lambda: questions, say, Progress(say, "Sample").advance)
    ask(questions, FIRST_LABELS)
    informed = [replace(one, known={label: a.value for label, a in given[one.id].items()}) for one in questions]
    ask(informed, ["score_gravite"])
    return given


def _checked(question: Question, answers: Mapping[Label, Answer], facts: Facts) -> dict[str, Any]:
    values = {
        label: one.value if one.error is None else InvalidOutput(error=one.error, raw=one.raw)
        for label, one in answers.items()
    }
    verdict = check(values, facts)
    counted = [answers[label].confidence for label in counted_in_confidence(verdict.labels["utile"])]
    confidence = None if None in counted else min(one for one in counted if one is not None)
    labels: dict[str, Any] = {str(label): value for label, value in verdict.labels.items()}
    return {"text": question.full_text, **labels, "confidence": confidence, "checker_status": verdict.status}


def _add_declared(
    settings: Settings,
    declarations: Declarations,
    labeller: Labeller,
    useful: Sequence[Question],
    rows: Mapping[str, dict[str, Any]],
    say: Say,
) -> None:
    for row in rows.values():
        for label in declarations:
            row |= {label.name: label.default, label.confidence: 1.0}
    if not useful:
        return
    asked = [label for label in declarations if label.by == "llm" and isinstance(labeller, AsksDeclared)]
    free = tuple(label for label in declarations if label not in asked)
    learners = declared_local.learners(Home(settings.home), settings.accounts, free, say)
    answered = list(declared_local.answer(learners, useful))
    if asked and isinstance(labeller, AsksDeclared):
        answered += labeller.answer_declared(useful, asked)
    for question, answers in answered:
        for name, answer in answers.items():
            rows[question.id] |= {name: answer.value, f"{name}_confidence": answer.confidence}
    for learner in learners.values():
        if learner.warning:
            say(f"Warning: {learner.warning}")
