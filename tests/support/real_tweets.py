"""The real export and its development labels, as the labeller sees them."""

import csv
import hashlib
from collections import defaultdict

from freemind_dagster.classifier.examples import Example
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import Labels

CONTEXT_CHARACTERS = 800


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def questions(folder):
    """Each tweet of the export with its author, by id."""
    rows = read_rows(folder / "free_tweet_export.csv")
    parents = defaultdict(lambda: None, {row["id"]: row["full_text"][:CONTEXT_CHARACTERS] for row in rows})
    return {
        row["id"]: (Question(row["id"], row["full_text"], parents[row["in_reply_to"]]), row["screen_name"])
        for row in rows
    }


def development(folder):
    tweets = questions(folder)
    return [
        Example(tweets[row["id"]][0], Labels.model_validate(row, strict=False), tweets[row["id"]][1])
        for row in read_rows(folder / "dev_labels.csv")
    ]


def in_half_b(example):
    """Errors are studied and settings chosen on half A. Half B is only ever scored."""
    return hashlib.sha256(example.author.lower().encode()).digest()[0] % 2 == 1


def reasons_of_half_b(folder):
    """The rows of dev_reasons.csv, with their texts."""
    tweets = {one.question.id: one for one in development(folder)}
    found = ((row, tweets[row["id"]]) for row in read_rows(folder / "dev_reasons.csv"))
    return [
        row | {"full_text": one.question.full_text, "ctx_before": one.question.ctx_before}
        for row, one in found
        if in_half_b(one)
    ]
