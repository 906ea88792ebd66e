"""Bursts of distinct customers per hour, against what the days before lead one to expect."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc

from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.queries.incidents import Hour

_BASELINE_DAYS = 28
_FEWEST_BASELINE_DAYS = 7
_FEWEST_HOURS = 6
# An ordinary hour's rate strays from the baseline by about a third (1 / sqrt(10)), on top of chance.
SHAPE = 10
# An ordinary hour is taken for a burst about once a quarter.
_BURST_CHANCE = 1 / (90 * 24)
# An hour that is merely busy can lengthen an episode, but not start one.
_BUSY_CHANCE = 0.05
_QUIET_HOURS_BRIDGED = 2
_HOUR_BEFORE, _HOUR_AFTER = np.roll(np.arange(24), 1), np.roll(np.arange(24), -1)


@dataclass(frozen=True)
class Episode:
    """Hours are counted from 1970, and `last` is included."""

    first: int
    last: int
    onset: Hour
    """Its first hour that is a burst."""


class Baseline:
    """How many customers each hour would have on an ordinary day."""

    def __init__(self, hours: Sequence[Hour], coverage: Coverage) -> None:
        self._days = coverage.covered_days()
        self._rank = {day: number for number, day in enumerate(self._days)}
        self._counts = np.zeros((len(self._days), 24))
        cells = [self._rank[hour.day] for hour in hours], [hour.of_day for hour in hours]
        if hours:
            np.maximum.at(self._counts, cells, [hour.authors for hour in hours])
        # The hours that were missed would lower the baseline, and make ordinary ones look like bursts.
        self._whole = np.array([coverage.is_whole(day) for day in self._days])
        self._known: dict[date, list[float]] = {}

    def on(self, day: date) -> list[float]:
        """Zeros for a day in a gap."""
        if day not in self._rank:
            return [0.0] * 24
        if day not in self._known:
            reference = _reference(self._days, self._rank[day])
            whole = self._whole[reference]
            self._known[day] = _ordinary_day(self._counts[reference][whole | ~whole.any()]).tolist()
        return self._known[day]

    def at(self, hour: int) -> float:
        """`hour` is counted from 1970."""
        moment = datetime.fromtimestamp(hour * 3600, DAY_ZONE)
        return self.on(moment.date())[moment.hour]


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
        ranked = np.sort(counts, axis=0)  # much quicker than np.median, which counts as each day has its own
        typical = (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2
    else:
        # So short an export may cover each day in part, and has only its other hours to compare one with.
        counts = counts.max(axis=0, keepdims=True)
        typical = np.full(24, np.median(counts[counts > 0]) if np.count_nonzero(counts) >= _FEWEST_HOURS else 0)
    # Past bursts are cut down to size, or one outage would hide the next.
    mean = np.minimum(counts, 2 * typical + 3).mean(axis=0)
    smooth = (mean[_HOUR_BEFORE] + 2 * mean + mean[_HOUR_AFTER]) / 4
    # No hour is certain to be empty.
    ordinary: NDArray[np.float64] = np.maximum(smooth, max(mean.mean() / 10, 0.05))
    return ordinary


def chance(count: ArrayLike, usual: Any, shape: Any = SHAPE) -> Any:
    """That of this count or more: a negative binomial's upper tail."""
    return betainc(count, shape, usual / (usual + shape))


def levels(authors: NDArray[Any], usual: NDArray[Any], min_authors: int) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
    """Which hours are bursts, and which are at least busy."""
    tail = chance(authors, usual)
    return (tail < _BURST_CHANCE) & (authors >= min_authors), (tail < _BUSY_CHANCE) & (authors >= min_authors / 2)


def detect(hours: Sequence[Hour], coverage: Coverage, min_authors: int, usual: Baseline | None = None) -> list[Episode]:
    """`hours` are those that have a customer, in order."""
    usual = usual or Baseline(hours, coverage)
    expected = np.array([usual.on(hour.day)[hour.of_day] for hour in hours])
    burst, busy = levels(np.array([hour.authors for hour in hours]), expected, min_authors)
    return [
        Episode(hours[run[0]].number, hours[run[-1]].number, hours[bursts[0]])
        for run in _runs(hours, np.flatnonzero(busy).tolist())
        if (bursts := [index for index in run if burst[index]])
    ]


def _runs(hours: Sequence[Hour], indexes: list[int]) -> Iterator[list[int]]:
    run: list[int] = []
    for index in indexes:
        if run and hours[index].number - hours[run[-1]].number > _QUIET_HOURS_BRIDGED + 1:
            yield run
            run = []
        run.append(index)
    if run:
        yield run
