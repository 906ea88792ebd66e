"""The built-in labeller of each declared label, with what a home has taught it."""

from collections.abc import Mapping

from freemind_dagster.agents.teaching import questions_of
from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain.declarations import Chosen, Declaration, Declarations
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.rows import Row


def learners(home: Home, accounts: Accounts, declarations: Declarations, say: Say) -> dict[str, Learner]:
    """From the reviews and the labels files, of which a review has the last word."""
    if not (home.journal.path.exists() and home.warehouse.exists()):
        return {label.name: Learner(label, (), None, say) for label in declarations}
    files, reviews = given_labels.declared_in_files(home.journal), given_labels.declared_in_reviews(home.journal)
    rows = []
    if files or reviews:
        with home.warehouse.read() as db:
            rows = labelled_tweets.tweets(db, accounts, files.keys() | reviews.keys())
    folder = home.models / "declared"
    return {one.name: Learner(one, _lessons(one, rows, files, reviews), folder, say) for one in declarations}


def _lessons(
    label: Declaration, rows: list[Row], files: Mapping[str, Chosen], reviews: Mapping[str, Chosen]
) -> list[Lesson]:
    answers = {value.name for value in label.answers}
    values = (label.chosen_in(reviews.get(row["id"], {})) or label.chosen_in(files.get(row["id"], {})) for row in rows)
    return [Lesson(one, value) for one, value in zip(questions_of(rows), values, strict=True) if value in answers]
