"""The labelled tweets of a home, as examples to learn from or to show."""

from collections.abc import Iterable, Mapping

from freemind_dagster.classifier.examples import Example
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, Label, Labels, Value
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.rows import Row

Given = Mapping[Label, Value]


def reviewed(home: Home, accounts: Accounts) -> list[Example]:
    """The tweets on which a person's decision stands, but for operator replies, which no model sees."""
    return examples_of(home, accounts, given_labels.decided(home.journal))


def examples_of(home: Home, accounts: Accounts, labels: Mapping[str, Given], weight: float = 1) -> list[Example]:
    """Those of the tweets that the home holds, by id."""
    if not labels or not home.warehouse.exists():
        return []
    with home.warehouse.read() as db:
        rows = labelled_tweets.tweets(db, accounts, labels)
    return [
        Example(question, Labels.model_validate(fit_to_guide(labels[row["id"]])), row["author"], weight)
        for row, question in zip(rows, questions_of(rows, accounts.brand), strict=True)
    ]


def questions_of(rows: Iterable[Row], brand: Brand = FREE) -> list[Question]:
    return [Question(row["id"], row["full_text"], row["ctx_before"], brand=brand) for row in rows]


def fit_to_guide(given: Given) -> dict[Label, Value]:
    """As the checker would: the not-useful form applied, the score brought into its sentiment's range."""
    labels = {label: given[label] for label in LABELS}
    if not labels["utile"]:
        return labels | NOT_USEFUL_FORM
    return labels | {"score_gravite": GRAVITY[str(labels["sentiment"])].clamp(int(labels["score_gravite"]))}
