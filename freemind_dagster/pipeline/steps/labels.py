"""The agents' steps: find who needs a label, ask the labeller, and store its answers as they come."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from freemind_dagster.agents.interface import Sampling
from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.domain.answers import LEAST_PROBABILITY, Answer, Origin, Question
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flow import LABEL_STEP
from freemind_dagster.domain.labels import AGENT, FIRST_LABELS, Label, Value
from freemind_dagster.domain.progress import Progress, counted, listed
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps import built_in_labels, relabel_warnings
from freemind_dagster.storage import parsed_rows
from freemind_dagster.storage.journal import paid_labels
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.steps import labels as stored
from freemind_dagster.storage.warehouse.tables import DEDUPED

_STORE_EVERY_TWEETS = 40_000
_STORE_EVERY_SECONDS = 60


def label_tweets(run: Run, days: Days, labels: Sequence[Label]) -> None:
    """Fill the tables of `labels`: some of A1 to A4, or A5 alone."""
    agents = ", ".join(AGENT[label] for label in labels)
    questions = run.home.scratch / "questions.parquet"
    run.await_answers()
    early, groups = export_questions(run, questions, days, labels)
    total = sum(groups.values())
    run.say(f"{agents}: {counted(early + total, 'tweet')} to label with {run.labeller.model}")
    if FIRST_LABELS in groups:
        relabel_warnings.warn(run, (question_of(row, run.brand) for row in needing(questions, FIRST_LABELS)))
    if FIRST_LABELS in groups and isinstance(run.labeller, Sampling):
        run.labeller.prepare(
            lambda: (question_of(row, run.brand) for row in needing(questions, FIRST_LABELS)),
            run.say,
            Progress(run.say, "Sample").advance,
        )
    progress = Progress(run.say, agents, total)
    for needs in groups:
        if isinstance(run.labeller, LocalLabeller):
            built_in_labels.label(run, run.labeller.saved, questions, needs, groups[needs], progress)
        else:
            _ask(run, questions, needs, progress)
    run.count("labelled", early + total)
    with run.home.warehouse.write() as db:
        for label in labels:
            changes.step_done(db, LABEL_STEP[label], days)


def ask_first_agents(run: Run, days: Days) -> None:
    label_tweets(run, days, FIRST_LABELS)


def score_gravity(run: Run, days: Days) -> None:
    label_tweets(run, days, ["score_gravite"])


def export_questions(
    run: Run, file: Path, days: Days, labels: Sequence[Label]
) -> tuple[int, dict[tuple[Label, ...], int]]:
    """Store the labels that take no asking, and write the tweets that still need some to `file`.

    Returns how many scores came with A1 to A4, and how many tweets have each list of needs.
    """
    with run.home.warehouse.write() as db:
        by_rule = stored.label_operator_replies(db, labels, days, run.settings.accounts, run.run_id)
        run.count("labelled_by_rule", by_rule)
        for label in labels:
            changes.step_started(db, LABEL_STEP[label], days)
            _restore_paid(run, db, label, days)
        early = built_in_labels.store_early_scores(run, db) if "score_gravite" in labels else 0
        if early and early + by_rule == sum(counts.rows_per_day(db, DEDUPED, days).values()):
            return early, {}  # every tweet has just been scored
    with run.home.warehouse.read() as db:
        return early, stored.export_questions(
            db, file, labels, days, run.labeller.name, run.relabel, reads_refs=run.labeller.costly
        )


def _restore_paid(run: Run, db: Db, label: Label, days: Days) -> None:
    """After a rebuild, a tweet gets back the label that was paid for, whatever today's back end."""
    if not paid_labels.any_paid(run.home.journal):
        return
    for day_of in stored.unlabelled(db, label, days):
        paid = paid_labels.current(run.home.journal, label, list(day_of))
        stored.store(db, label, [row | {"day": day_of[tweet]} for tweet, row in paid.items()])
        run.tally[f"restored_{label}"] += len(paid)


def needing(file: Path, labels: tuple[str, ...]) -> Iterator[Row]:
    return (row for row in parsed_rows.read_records(file) if tuple(row["needs"]) == labels)


def _ask(run: Run, file: Path, labels: tuple[Label, ...], progress: Progress) -> None:
    asked: dict[str, Row] = {}

    def questions() -> Iterator[Question]:
        for row in needing(file, labels):
            asked[row["id"]] = {"id": row["id"], "day": row["day"], "input_hash": row["input_hash"]}
            yield question_of(row, run.brand)

    rows: dict[Label, list[Row]] = {label: [] for label in labels}
    invalid: dict[str, str] = {}
    stored_at = time.monotonic()
    try:
        with closing(run.labeller.answer(questions(), labels)) as answered:
            for question, answers in answered:
                tweet = asked.pop(question.id)
                for label in labels:
                    rows[label].append(tweet | _columns(run, label, answers[label]))
                progress.advance()
                if len(rows[labels[0]]) >= _STORE_EVERY_TWEETS or time.monotonic() - stored_at > _STORE_EVERY_SECONDS:
                    full, rows = rows, {label: [] for label in labels}
                    _store(run, full, invalid)
                    stored_at = time.monotonic()
    finally:
        _store(run, rows, invalid)
    if invalid:
        run.say(
            f"Warning: no valid answer for tweet {listed(sorted(invalid))}. {invalid[min(invalid)]} "
            "A label that was valid before is kept, and another is NULL. --relabel tries again."
        )


def question_of(row: Row, brand: Brand = FREE) -> Question:
    known: dict[Label, Value | None] = {label: row[label] for label in FIRST_LABELS if label in row}
    return Question(
        row["id"], row["full_text"], row["ctx_before"], row["ctx_after"], row["ctx_refs"], known, brand=brand
    )


def _columns(run: Run, label: Label, answer: Answer) -> Row:
    origin = answer.earlier or Origin(run.labeller.name, run.labeller.prompt_version)
    return {
        label: answer.value,
        "confidence": answer.confidence,
        "probabilities": _likely(answer.probabilities) if answer.probabilities else None,
        "error": answer.error,
        "raw_answer": answer.raw,
        "label_source": "model",
        "labeller": origin.labeller,
        "llm_model": answer.model,
        "prompt_version": origin.prompt_version,
        "run_id": run.run_id,
    }


def _likely(probabilities: Mapping[Value, float]) -> str:
    return json.dumps({value: round(p, 4) for value, p in probabilities.items() if p >= LEAST_PROBABILITY})


def _store(run: Run, rows: dict[Label, list[Row]], invalid: dict[str, str]) -> None:
    """An invalid answer never replaces a valid label. Its tweet and its error are added to `invalid`."""
    if not any(rows.values()):
        return
    for label, answers in rows.items():
        errors = {row["id"]: row["error"] for row in answers if row["error"] is not None}
        invalid |= errors
        run.tally["answers"] += len(answers)
        run.tally["invalid"] += len(errors)
        if errors:
            with run.home.warehouse.read() as db:
                kept = stored.with_a_value(db, label, errors)
            rows[label] = [row for row in answers if row["id"] not in kept]
        batch = rows[label]
        if run.labeller.costly:
            paid_labels.add(run.home.journal, label, batch)
        elif paid_labels.any_paid(run.home.journal):
            paid_labels.supersede(run.home.journal, label, [row["id"] for row in batch])
    with run.home.warehouse.write() as db:
        for label, batch in rows.items():
            stored.store(db, label, batch)
