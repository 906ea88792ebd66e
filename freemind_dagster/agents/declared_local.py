"""The built-in labeller of each declared label, with what a home has taught it."""

from collections.abc import Iterator, Mapping, Sequence

from freemind_dagster.agents.declared_llm import Answered
from freemind_dagster.agents.teaching import questions_of
from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain.answers import Answer, Question
from freemind_dagster.domain.brand import Brand
from freemind_dagster.domain.declarations import Chosen, Declaration, Declarations
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets
from freemind_dagster.storage.rows import Row

_BATCH = 1024


def learners(
    home: Home, accounts: Accounts, declarations: Declarations, say: Say, files: Mapping[str, Chosen] | None = None
) -> dict[str, Learner]:
    """From the reviews, which have the last word, and from `files`: by default, what labels files have given."""
    if not (home.journal.path.exists() and home.warehouse.exists()):
        return {label.name: Learner(label, (), None, say, accounts.brand) for label in declarations}
    files = given_labels.declared_in_files(home.journal) if files is None else files
    reviews = given_labels.declared_in_reviews(home.journal)
    rows = []
    if files or reviews:
        with home.warehouse.read() as db:
            rows = labelled_tweets.tweets(db, accounts, files.keys() | reviews.keys())
    folder = home.models / "declared"
    brand = accounts.brand
    return {
        one.name: Learner(one, _lessons(one, rows, files, reviews, brand), folder, say, brand) for one in declarations
    }


def _lessons(
    label: Declaration, rows: list[Row], files: Mapping[str, Chosen], reviews: Mapping[str, Chosen], brand: Brand
) -> list[Lesson]:
    answers = {value.name for value in label.answers}
    values = (label.chosen_in(reviews.get(row["id"], {})) or label.chosen_in(files.get(row["id"], {})) for row in rows)
    tweets = zip(rows, questions_of(rows, brand), values, strict=True)
    return [Lesson(question, value, author=row["author"]) for row, question, value in tweets if value in answers]


def answer(learners: Mapping[str, Learner], questions: Sequence[Question]) -> Iterator[Answered]:
    """For texts that are in no table."""
    from freemind_dagster.agents.local_batches import panel
    from freemind_dagster.classifier.features import extract

    for start in range(0, len(questions) if learners else 0, _BATCH):
        batch = questions[start : start + _BATCH]
        guesses = panel(tuple((name, one.content) for name, one in learners.items())).guess(extract(batch))
        for row, question in enumerate(batch):
            answers = {
                name: Answer(values[codes[row]], learners[name].name, float(confidences[row]))
                for name, (values, codes, confidences) in guesses.items()
            }
            yield question, answers
