"""`tweets_enriched`: each tweet with its context, its final labels and its flags."""

from freemind_dagster.domain import flags
from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse.steps import tweets_enriched


def enrich(run: Run, days: Days) -> None:
    with run.step("tweets_enriched", days) as db:
        tweets_enriched.enrich(db, days, run.settings.accounts, flags.load(run.home.root, run.settings.branding))
