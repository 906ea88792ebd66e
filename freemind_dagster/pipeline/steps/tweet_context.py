"""`tweet_context`: each tweet's parent, replies and references."""

from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse.steps import tweet_context


def build_context(run: Run, days: Days) -> None:
    with run.step("tweet_context", days) as db:
        tweet_context.build(db, days, run.settings.context_chars, run.settings.branding.key)
