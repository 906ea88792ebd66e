"""`deduped_tweets`: each id's first row."""

from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse.steps import deduped_tweets


def dedupe(run: Run, days: Days) -> None:
    with run.step("deduped_tweets", days) as db:
        deduped_tweets.dedupe(db, days)
