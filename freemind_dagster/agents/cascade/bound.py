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
    from scipy.stats import hypergeom  # slow to import, and a run whose tweets have a policy never needs it

    budget = math.floor((1 - target) * sum(parts) + 1e-9)
    if budget >= parts.rest:
        return parts.calibration

    def too_risky(k: int) -> bool:
        return bool(hypergeom.cdf(k, parts.calibration + parts.rest, parts.calibration, budget + k + 1) > RISK)

    return bisect_left(range(parts.calibration), True, key=too_risky) - 1


def _between(least: int, size: float, most: int) -> int:
    return min(max(least, round(size)), most)
