"""The steps in an order that can be run from first to last."""

from collections.abc import Callable

from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.cases import group_cases
from freemind_dagster.pipeline.steps.checked_labels import check_labels
from freemind_dagster.pipeline.steps.daily_briefs import write_briefs
from freemind_dagster.pipeline.steps.daily_stats import describe
from freemind_dagster.pipeline.steps.declared_labels import label_declared
from freemind_dagster.pipeline.steps.deduped_tweets import dedupe
from freemind_dagster.pipeline.steps.incidents import find_incidents
from freemind_dagster.pipeline.steps.labels import ask_first_agents, score_gravity
from freemind_dagster.pipeline.steps.published import publish
from freemind_dagster.pipeline.steps.raw_tweets import load_raw
from freemind_dagster.pipeline.steps.tweet_context import build_context
from freemind_dagster.pipeline.steps.tweets_enriched import enrich

Step = Callable[[Run, Days], None]

BEFORE_LABELS: tuple[Step, ...] = (load_raw, dedupe, build_context)
LABELLING: tuple[Step, ...] = (ask_first_agents, score_gravity)
AFTER_CHECKER: tuple[Step, ...] = (
    describe,
    label_declared,
    enrich,
    find_incidents,
    group_cases,
    write_briefs,
    lambda run, _: publish(run),
)
AFTER_LABELS: tuple[Step, ...] = (check_labels, *AFTER_CHECKER)
STEPS = (*BEFORE_LABELS, *LABELLING, *AFTER_LABELS)
