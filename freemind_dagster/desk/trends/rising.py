"""Whether a week's count of customers is more than chance would give, after the weeks before it."""

from collections.abc import Sequence
from typing import NamedTuple

WEEKS_BEFORE, FEWEST_WEEKS = 8, 3
FEWEST_CUSTOMERS = 5
_LEAST_RATIO, _OUTAGE_RATIO = 1.5, 3
_CHANCE = 0.03
"""Shared between a label's values, so that a label with many raises no more false alarms."""
# A few weeks can look steadier than they are. A week's rate strays by a fifth (1 / sqrt(25)) at least, beside chance.
_SHAPE = 25


class Count(NamedTuple):
    customers: int
    days: float
    """The days that have data, each weighed by how busy its day of the week is."""


class Verdict(NamedTuple):
    usual: float | None
    """The customers that the week would have had at the earlier rate. None when too little comes before it."""
    rising: bool


def judge(now: Count, before: Sequence[Count], values: int) -> Verdict:
    """`values` is how many the label has."""
    before = [week for week in before if week.days][-WEEKS_BEFORE:]
    if len(before) < FEWEST_WEEKS or not now.days:
        return Verdict(None, rising=False)
    *others, highest = sorted(before, key=lambda week: week.customers / week.days)
    # One great outage would otherwise hide every rise for two months.
    if len(others) >= FEWEST_WEEKS:
        usual, stands_out = _against(highest, others, values)
        if stands_out and highest.customers >= _OUTAGE_RATIO * (usual or 0):
            before = others
    return _against(now, before, values)


def _against(now: Count, before: Sequence[Count], values: int) -> Verdict:
    customers, days = sum(week.customers for week in before), sum(week.days for week in before)
    usual = customers / days * now.days
    if now.customers < max(FEWEST_CUSTOMERS, _LEAST_RATIO * usual):
        return Verdict(usual, rising=False)
    rate = (customers + 0.5) / days  # never having been seen doesn't make a value impossible
    mean = rate * now.days
    seen = sum((week.customers - rate * week.days) ** 2 / (rate * week.days) for week in before) / (len(before) - 1)
    # A few weeks leave a doubt about what they show beyond chance, and about the rate itself.
    beyond_chance = (seen - 1) * (1 + 4 / len(before))
    spread = (1 + max(beyond_chance, mean / _SHAPE)) * (1 + now.days / days)
    return Verdict(usual, _chance_of_at_least(now.customers, mean, spread) < _CHANCE / values)


def _chance_of_at_least(count: int, mean: float, spread: float) -> float:
    """For a negative binomial whose variance is `spread` times its mean."""
    from freemind_dagster.desk import bursts

    return float(bursts.chance(count, mean, shape=mean / (spread - 1)))
