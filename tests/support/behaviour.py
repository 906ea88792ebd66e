"""The behavioural suite: tweets that any reader labels the same way."""

import tomllib
from pathlib import Path

from freemind_dagster.classifier import heads, metrics
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import VALUES

KINDS = tomllib.loads((Path(__file__).parents[1] / "classifier" / "behaviour.toml").read_text(encoding="utf-8"))


def misses(model, kind):
    """The tweets of one kind that a model gets wrong."""
    tweets, expects = KINDS[kind]["tweets"], KINDS[kind]["expects"]
    predictions = heads.predict(model.heads, model.cues([Question("", tweet) for tweet in tweets]))
    codes = metrics.with_not_useful_form({label: prediction.codes for label, prediction in predictions.items()})
    return [
        tweet
        for row, tweet in enumerate(tweets)
        if any(VALUES[label][codes[label][row]] not in allowed for label, allowed in expects.items())
    ]
