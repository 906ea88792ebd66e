"""Bursts of distinct customers per hour, against what the days before lead one to expect."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.queries.incidents import Hour

_BASELINE_DAYS = 28
_FEWEST_BASELINE_DAYS = 7
_FEWEST_HOURS = 6
# An ordinary hour's rate strays from the baseline by about a third (1 / sqrt(10)), on top of chance.
_SHAPE = 10
# An ordinary hour is taken for a burst about once a quarter.
_BURST_CHANCE = 1 / (90 * 24)
# An hour that is merely busy can lengthen an episode, but not start one.
_BUSY_CHANCE = 0.05
_QUIET_HOURS_BRIDGED = 2


@dataclass(frozen=True)
class Episode:
    """Hours are counted from 1970, and `last` is included."""

    first: int
    last: int
    onset: Hour
    """Its first hour that is a burst."""
    peak: Hour
    expected_at_peak: float


def expected(hours: Sequence[Hour], coverage: Coverage) -> NDArray[np.float64]:
    """How many customers each of these hours would have on an ordinary day."""
    days = coverage.covered_days()
    rank = {day: number for number, day in enumerate(days)}
    counts = np.zeros((len(days), 24))
    rows, columns = [rank[hour.day] for hour in hours], [hour.of_day for hour in hours]
    np.maximum.at(counts, (rows, columns), [hour.authors for hour in hours])
    baselines = np.zeros_like(counts)
    # The hours that the feed missed would lower the baseline, and make ordinary ones look like bursts.
    whole = np.array([day not in coverage.partial for day in days])
    for row in set(rows):
        reference = _reference(days, row)
        baselines[row] = _ordinary_day(counts[reference][whole[reference] | ~whole[reference].any()])
    return baselines[rows, columns]


def _reference(days: Sequence[date], row: int) -> slice:
    """The four weeks before. At the start of an export, or after a long gap, the next days make up a week."""
    today = days[row].toordinal()
    first = bisect_left(days, today - _BASELINE_DAYS, key=date.toordinal)
    if row - first >= _FEWEST_BASELINE_DAYS:
        return slice(first, row)
    horizon = bisect_left(days, today + _BASELINE_DAYS, key=date.toordinal)
    return slice(first, min(first + _FEWEST_BASELINE_DAYS, horizon))


def _ordinary_day(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(counts) > 2:
        typical = np.median(counts, axis=0)
    else:
        # So short an export may cover each day in part, and has only its other hours to compare one with.
        counts = counts.max(axis=0, keepdims=True)
        typical = np.full(24, np.median(counts[counts > 0]) if np.count_nonzero(counts) >= _FEWEST_HOURS else 0)
    # Past bursts are cut down to size, or one outage would hide the next.
    mean = np.minimum(counts, 2 * typical + 3).mean(axis=0)
    smooth = (np.roll(mean, 1) + 2 * mean + np.roll(mean, -1)) / 4
    # No hour is certain to be empty.
    ordinary: NDArray[np.float64] = np.maximum(smooth, max(mean.mean() / 10, 0.05))
    return ordinary


def detect(hours: Sequence[Hour], coverage: Coverage, min_authors: int) -> list[Episode]:
    """`hours` are those that have a customer, in order."""
    if not hours:
        return []
    usual = expected(hours, coverage)
    authors = np.array([hour.authors for hour in hours])
    chance = betainc(authors, _SHAPE, usual / (usual + _SHAPE))  # a negative binomial's upper tail
    burst = (chance < _BURST_CHANCE) & (authors >= min_authors)
    busy = (chance < _BUSY_CHANCE) & (authors >= min_authors / 2)
    episodes = []
    for run in _runs(hours, np.flatnonzero(busy).tolist()):
        if bursts := [index for index in run if burst[index]]:
            peak = max(run, key=lambda index: hours[index].authors)
            first, last = hours[run[0]].number, hours[run[-1]].number
            episodes.append(Episode(first, last, hours[bursts[0]], hours[peak], round(float(usual[peak]), 1)))
    return episodes


def _runs(hours: Sequence[Hour], indexes: list[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for index in indexes:
        if run and hours[index].number - hours[run[-1]].number > _QUIET_HOURS_BRIDGED + 1:
            yield run
            run = []
        run.append(index)
    if run:
        yield run
