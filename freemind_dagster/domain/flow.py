"""The steps of the flow and what each reads. A step's name is also its asset's and its table's."""

from collections.abc import Mapping

from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.labels import FIRST_LABELS, Label

LABEL_STEP: dict[Label, str] = {
    **{label: f"labels_{label}" for label in FIRST_LABELS},
    "score_gravite": "labels_gravite",
}
_FIRST_STEPS = tuple(LABEL_STEP[label] for label in FIRST_LABELS)

PUBLISHED = "published"

# In an order that can be run from top to bottom.
UPSTREAM: dict[str, tuple[str, ...]] = {
    "raw_tweets": (),
    "deduped_tweets": ("raw_tweets",),
    "daily_stats": ("deduped_tweets",),
    "tweet_context": ("deduped_tweets",),
    **dict.fromkeys(_FIRST_STEPS, ("tweet_context",)),
    "labels_gravite": _FIRST_STEPS,
    "checked_labels": tuple(LABEL_STEP.values()),
    "tweets_enriched": ("checked_labels",),
    "incidents": ("tweets_enriched",),
    "cases": ("tweets_enriched", "incidents"),
    "daily_briefs": ("tweets_enriched", "incidents"),
    PUBLISHED: ("tweets_enriched", "daily_stats", "incidents", "cases", "daily_briefs"),
}


Flow = Mapping[str, tuple[str, ...]]


def with_labels(declarations: Declarations) -> Flow:
    """A home's whole flow. A declared label is only asked for the tweets that the checker leaves useful."""
    steps = dict.fromkeys((label.step for label in declarations), ("checked_labels",))
    return {**UPSTREAM, **steps, "tweets_enriched": (*UPSTREAM["tweets_enriched"], *steps)}


def ancestors(step: str, flow: Flow = UPSTREAM) -> set[str]:
    found, parents = set[str](), set(flow[step])
    while parents:
        found |= parents
        parents = {name for parent in parents for name in flow[parent]} - found
    return found


def descendants(step: str, flow: Flow = UPSTREAM) -> set[str]:
    return {name for name in flow if step in ancestors(name, flow)}
