"""The steps that are one piece of SQL each."""

from freemind_dagster.domain import flags
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage import checked, context, stats, tweets
from freemind_dagster.storage.db import Days


def load_raw(run: Run, days: Days) -> None:
    with run.step("raw_tweets", days) as db:
        tweets.load_raw(db, days)


def dedupe(run: Run, days: Days) -> None:
    with run.step("deduped_tweets", days) as db:
        tweets.dedupe(db, days)


def describe(run: Run, days: Days) -> None:
    with run.step("daily_stats", days) as db:
        stats.build_daily(db, days)


def build_context(run: Run, days: Days) -> None:
    with run.step("tweet_context", days) as db:
        context.build(db, days, run.settings.context_chars)


def enrich(run: Run, days: Days) -> None:
    with run.step("tweets_enriched", days) as db:
        checked.enrich(db, days, run.settings.accounts, flags.load(run.home.root))
