"""Declared labels from an LLM. The journal keeps each label's answers apart, so that none depends on another's."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from freemind_dagster.agents.declared_llm import Answered, AsksDeclared, paid_as
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.progress import Progress, listed
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.labels import needing, question_of
from freemind_dagster.storage.journal import paid_labels
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.steps import declared_labels as stored

_STORE_EVERY_TWEETS = 500


def restore(run: Run, db: Db, label: Declaration, days: Days, llm: str | None) -> None:
    """Give back what was paid for, but for what `llm` is about to be asked again."""

    def stands(row: Row, tweet: Row) -> bool:
        replaced = run.relabel and (row["labeller"] != llm or row["error"] is not None)
        return not llm or not (replaced or row["input_hash"] != tweet["input_hash"])

    for tweets in stored.unlabelled(db, label, days):
        paid = paid_labels.current(run.home.journal, paid_as(label), list(tweets))
        rows = [row | {"day": tweets[tweet]["day"]} for tweet, row in paid.items() if stands(row, tweets[tweet])]
        _insert(db, label, rows)


def ask(run: Run, llm: AsksDeclared, file: Path, labels: Sequence[Declaration], progress: Progress) -> None:
    """Answer and store the questions of `file` that need just these labels."""
    asked: dict[str, Row] = {}
    invalid: dict[str, str] = {}

    def questions() -> Iterator[Question]:
        for row in needing(file, tuple(sorted(label.name for label in labels))):
            asked[row["id"]] = {name: row[name] for name in ("id", "day", "input_hash")}
            yield question_of(row)

    def store(batch: Sequence[Answered]) -> None:
        tweets = [asked.pop(question.id) for question, _ in batch]
        for label in labels:
            rows = [tweet | _columns(run, llm, label, answered) for tweet, answered in zip(tweets, batch, strict=True)]
            invalid.update({row["id"]: row["error"] for row in rows if row["error"]})
            _store(run, label, rows)

    with closing(llm.answer_declared(questions(), labels)) as answers:
        waiting: list[Answered] = []
        try:
            for answered in answers:
                waiting.append(answered)
                progress.advance()
                if len(waiting) >= _STORE_EVERY_TWEETS:
                    full, waiting = waiting, []
                    store(full)
        finally:
            store(waiting)
    if invalid:
        run.say(
            f"Warning: no valid answer for tweet {listed(sorted(invalid))}. {invalid[min(invalid)]} "
            "--relabel tries again."
        )


def _columns(run: Run, llm: AsksDeclared, label: Declaration, answered: Answered) -> Row:
    """The value is kept by its rank, which outlives its name."""
    answer, names = answered[1][label.name], [value.name for value in label.answers]
    return {
        "rank": None if answer.value is None else names.index(str(answer.value)),
        "confidence": answer.confidence,
        "error": answer.error,
        "label_source": "model",
        "labeller": llm.declared_by,
        "llm_model": answer.model,
        "prompt_version": paid_as(label),
        "run_id": run.run_id,
    }


def _store(run: Run, label: Declaration, rows: list[Row]) -> None:
    """An invalid answer never replaces a valid one."""
    journal, key = run.home.journal, paid_as(label)
    earlier = paid_labels.current(journal, key, [row["id"] for row in rows if row["error"]])
    valid = {tweet: row for tweet, row in earlier.items() if not row["error"]}
    paid_labels.add(journal, key, [row for row in rows if row["id"] not in valid])
    with run.home.warehouse.write() as db:
        _insert(db, label, [valid.get(row["id"], row) | {"day": row["day"]} for row in rows])


def _insert(db: Db, label: Declaration, rows: Sequence[Row]) -> None:
    table, names = declared.table(label), {None: None} | dict(enumerate(value.name for value in label.answers))
    db.insert(table, [{name: row.get(name) for name in table.names} | {label.name: names[row["rank"]]} for row in rows])
