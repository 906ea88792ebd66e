"""Outages too slow or too small to crowd an hour: far more customers than usual name the same area."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from freemind_dagster.desk import bursts
from freemind_dagster.domain import places
from freemind_dagster.storage.queries.incidents import Hour, Reports

FEWEST_REPORTS = 3
_WINDOW_HOURS = 12
_BASELINE_HOURS = 28 * 24
# An area that nobody has named yet is taken to have had half a report among 50 customers.
_PRIOR_REPORTS, _PRIOR_CUSTOMERS = 0.5, 50
# For a month of up to 500 customers. More of them give chance more tries, so the bar rises with their number.
_CHANCE, _CUSTOMERS = 1e-4, 500


class Cluster(NamedTuple):
    """Hours are counted from 1970, and `last` is included."""

    first: int
    last: int
    departments: tuple[str, ...]


def detect(reports: Iterable[Reports], hours: Sequence[Hour], min_authors: int) -> list[Cluster]:
    """An area is compared with all who wrote in the same hours, so that a busy day or a national outage makes none."""
    numbers = np.array([hour.number for hour in hours])
    earlier = np.cumsum([0, *(hour.authors for hour in hours)])
    areas: defaultdict[frozenset[str], defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
    for place, hour, authors in reports:
        areas[places.place(place).departments][hour] += authors
    fewest = min(FEWEST_REPORTS, min_authors)
    return sorted(
        Cluster(first, last, tuple(sorted(area)))
        for area, counts in areas.items()
        if sum(counts.values()) >= fewest
        for first, last in _merged(_windows(np.array(sorted(counts.items())).T, numbers, earlier, fewest))
    )


def _windows(
    reports: NDArray[np.int64], numbers: NDArray[np.int64], earlier: NDArray[np.int64], fewest: int
) -> list[tuple[int, int]]:
    """For each hour with a report, the least likely run of hours that ends with it, if it is unlikely enough."""
    at, total = reports[0], np.concatenate([[0], np.cumsum(reports[1])])

    def customers(first: NDArray[np.int64], end: NDArray[np.int64]) -> NDArray[np.int64]:
        return earlier[np.searchsorted(numbers, end)] - earlier[np.searchsorted(numbers, first)]

    # A row for each last hour, and a column for each first hour that it could have.
    last = np.arange(len(at))[:, None]
    first = np.maximum(last - np.arange(_WINDOW_HOURS), 0)
    count = total[last + 1] - total[first]
    possible = (at[last] - at[first] < _WINDOW_HOURS) & (count >= fewest)
    if not possible.any():
        return []
    # The baseline ends where the longest window starts, so that an outage is not its own baseline.
    end = at[last] - _WINDOW_HOURS + 1
    usual = total[np.searchsorted(at, end)] - total[np.searchsorted(at, end - _BASELINE_HOURS)] + _PRIOR_REPORTS
    among = customers(end - _BASELINE_HOURS, end) + _PRIOR_CUSTOMERS
    expected = usual / among * customers(at[first], at[last] + 1)
    chance = np.where(possible, bursts.chance(count, expected, np.minimum(usual, bursts.SHAPE)), 1)
    hot = np.flatnonzero(chance.min(axis=1) < _CHANCE * np.minimum(1, _CUSTOMERS / among[:, 0]))
    return sorted(zip(at[first[hot, chance.argmin(axis=1)[hot]]].tolist(), at[hot].tolist(), strict=True))


def _merged(windows: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    if windows:
        start, end = windows[0]
        for first, last in windows[1:]:
            if first > end:
                yield start, end
                start = first
            end = max(end, last)
        yield start, end
