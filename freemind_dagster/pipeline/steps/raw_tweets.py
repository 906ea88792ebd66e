"""`raw_tweets`: the staged rows of these days."""

from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse.steps import raw_tweets


def load_raw(run: Run, days: Days) -> None:
    with run.step("raw_tweets", days) as db:
        raw_tweets.load_raw(db, days)
