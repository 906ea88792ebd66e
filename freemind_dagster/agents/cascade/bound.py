"""How large the cascade's samples are, and how many disagreements a sample may hold."""

import math
from bisect import bisect_left
from typing import NamedTuple

RISK = 0.02
"""The chance that the sample misleads and a label misses the target. So all five meet it in 9 runs of 10."""


class Sizes(NamedTuple):
    """How a run's tweets are divided. The LLM labels the first three parts."""

    learning: int
    calibration: int
    audit: int
    rest: int

    @property
    def sample(self) -> int:
        return self.learning + self.calibration + self.audit


def sizes(tweets: int, target: float) -> Sizes | None:
    """None when the tweets are too few for a bound that is worth its sample."""
    # A larger sample tightens the bound but is paid for. Their sum is least near this power of the tweets.
    scale = tweets ** (2 / 3)
    learning, audit = _between(60, 0.6 * scale, 2000), _between(40, 0.4 * scale, 1000)
    least = _between(60, 1.8 * scale, 5000)
    for calibration in range(least, tweets // 2 - learning - audit + 1, 10):
        parts = Sizes(learning, calibration, audit, tweets - learning - calibration - audit)
        if allowed_errors(parts, target) >= 0:
            return parts
    return None


def allowed_errors(parts: Sizes, target: float) -> int:
    """The most disagreements that a threshold may let through in the calibration sample; -1 if even none is no proof.

    Sort the calibration sample and the rest together by the doubt at which each tweet would go wrong. A threshold
    that stops at the sample's error k + 1 misses the target only if the first `budget + k + 1` tweets hold at most k
    of the sample. The sample is drawn without replacement, so that chance is hypergeometric, whatever the model.
    """
    budget = math.floor((1 - target) * sum(parts) + 1e-9)
    if budget >= parts.rest:
        return parts.calibration
    return bisect_left(range(parts.calibration), True, key=lambda k: _at_most(k, budget + k + 1, parts) > RISK) - 1


def _at_most(sampled: int, first: int, parts: Sizes) -> float:
    """The chance that `first` given tweets hold at most `sampled` of the calibration sample."""
    every = _log_choose(parts.calibration + parts.rest, first)
    return sum(
        math.exp(_log_choose(parts.calibration, count) + _log_choose(parts.rest, first - count) - every)
        for count in range(max(0, first - parts.rest), sampled + 1)
    )


def _log_choose(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)


def _between(least: int, size: float, most: int) -> int:
    return min(max(least, round(size)), most)
