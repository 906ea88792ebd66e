"""Where tweets are missing: no customer wrote for too long to be true, or the feed from X was not read."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from freemind_dagster.domain.feed import FEED, Lapse
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.warehouse import feed
from freemind_dagster.storage.warehouse.connection import Db

_DAY, _BASELINE, _FEWEST_BASELINE_DAYS = timedelta(days=1), timedelta(days=28), 7
# An ordinary day's rate strays from the usual one by about a third (1 / sqrt(10)), on top of chance.
_SHAPE = 10
_GAP_CHANCE, _THIN_CHANCE = 0.001, 0.01


class Gap(NamedTuple):
    """Both days are part of the gap."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def gaps(db: Db, gap_days: int) -> list[Gap]:
    return list(of(db, gap_days).gaps)


def _gaps(counts: Mapping[date, int], gap_days: int, unread: set[date], certain: bool) -> tuple[list[Gap], set[date]]:
    """Each run of days with no customer tweet that is long, unread by the feed, or too unlikely; and the thin days."""
    first, last = min(counts), max(counts)
    edges = [first.toordinal() - 1, *(day.toordinal() for day in counts if counts[day]), last.toordinal() + 1]
    silences = [Gap(date.fromordinal(a + 1), date.fromordinal(b - 1)) for a, b in pairwise(edges) if b - a > 1]
    found = {gap for gap in silences if gap.days >= gap_days or not unread.isdisjoint(_days(*gap))}
    if certain:
        return sorted(found), set()
    missing = unread.union(*(_days(*gap) for gap in found))

    def reference(gap: Gap) -> list[date]:
        """The four weeks before; at the start of an export, or after a long gap, also those after."""
        near = [day for day in _days(gap.first - _BASELINE, gap.first - _DAY) if day >= first and day not in missing]
        if len(near) < _FEWEST_BASELINE_DAYS:
            near += [day for day in _days(gap.last + _DAY, min(gap.last + _BASELINE, last)) if day not in missing]
        return near if len(near) >= _FEWEST_BASELINE_DAYS / 2 else []

    def usual(days: Iterable[date], quantile: float) -> int:
        ranked = sorted(counts.get(day, 0) for day in days)
        return ranked[int(len(ranked) * quantile)] if ranked else 0

    for gap in [gap for gap in silences if gap not in found]:
        near = reference(gap)
        # An export's first and last days are seldom whole, and some accounts hear nothing on Sundays.
        empty = sum(
            day not in (first, last) and usual([d for d in near if d.weekday() == day.weekday()] or near, 0.5) > 0
            for day in _days(*gap)
        )
        if _chance_of_at_most(0, usual(near, 0.25)) ** empty < _GAP_CHANCE:
            found.add(gap)
            missing.update(_days(*gap))
    thin = set()
    for gap in found:
        ordinary = usual(reference(gap), 0.5)
        for step, day in ((-_DAY, gap.first - _DAY), (_DAY, gap.last + _DAY)):
            while 0 < counts.get(day, 0) < ordinary / 4 and _chance_of_at_most(counts[day], ordinary) < _THIN_CHANCE:
                thin.add(day)
                day += step
    return sorted(found), thin - unread


def _chance_of_at_most(count: int, usual: float) -> float:
    """A negative binomial's lower tail. By hand, since every page loads this module and scipy is slow to import."""
    odds = usual / (usual + _SHAPE)
    return sum(accumulate(range(count), lambda p, k: p * odds * (k + _SHAPE) / (k + 1), initial=(1 - odds) ** _SHAPE))


def file_spans(db: Db) -> list[tuple[date, date]]:
    """The first and last days of each imported file. A date in the future would have it fill every later gap."""
    rows = db.rows(
        """SELECT min(day) AS first, max(day) AS last FROM raw_tweets JOIN imports USING (import_id)
           WHERE file <> $feed AND created_at <= now() GROUP BY import_id""",
        feed=FEED,
    )
    return [(row["first"], row["last"]) for row in rows]


def unfilled_days(lapses: Iterable[Lapse], spans: Sequence[tuple[date, date]], since: datetime, to: date) -> set[date]:
    """The days that the lapses touch, from `since` on, and that no file spans."""
    touched = {
        day
        for start, end in lapses
        if not end or end > since
        for day in _days(_day(max(start or since, since)), min(_day(end), to) if end else to)
    }
    return {day for day in touched if not any(first <= day <= last for first, last in spans)}


def _day(moment: datetime) -> date:
    return moment.astimezone(DAY_ZONE).date()


def _days(first: date, last: date) -> Iterable[date]:
    return map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))


@dataclass(frozen=True)
class Coverage:
    """The days that the export can speak for."""

    first: date
    last: date
    gaps: Sequence[Gap]
    partial: frozenset[date] = frozenset()
    """The days that have tweets, but that the feed did not read from end to end."""
    thin: frozenset[date] = frozenset()
    """The days beside a gap that have too few tweets to be whole."""

    def is_whole(self, day: date) -> bool:
        return self.covers(day) and day not in self.partial and day not in self.thin

    def gap_of(self, day: date) -> Gap | None:
        before = bisect_right(self.gaps, day, key=lambda gap: gap.first)
        return self.gaps[before - 1] if before and day <= self.gaps[before - 1].last else None

    def covers(self, day: date) -> bool:
        return day in self._covered

    @cached_property
    def _covered(self) -> frozenset[date]:
        return frozenset(self.covered_days())

    def covered_days(self) -> list[date]:
        starts = [self.first.toordinal(), *(gap.last.toordinal() + 1 for gap in self.gaps)]
        ends = [*(gap.first.toordinal() for gap in self.gaps), self.last.toordinal() + 1]
        return [date.fromordinal(day) for start, end in zip(starts, ends, strict=True) for day in range(start, end)]


def of(db: Db, gap_days: int, *, certain: bool = False) -> Coverage:
    """With no tweet at all, it covers no day. With `certain`, what is only unlikely counts as covered."""
    rows = db.rows(
        """SELECT day, count(*) FILTER (author_kind = 'customer') AS n, min(created_at) AS since
           FROM tweets_enriched GROUP BY day ORDER BY day"""
    )
    if not rows:
        return Coverage(date.max, date.min, [])
    first, last, lapses = rows[0]["day"], rows[-1]["day"], feed.lapses(db)
    unread = unfilled_days(lapses, file_spans(db), rows[0]["since"], last) if lapses else set()
    found, thin = _gaps({row["day"]: row["n"] for row in rows}, gap_days, unread, certain)
    partial = unread.difference(*(_days(*gap) for gap in found)) if unread else unread
    return Coverage(first, last, found, frozenset(partial), frozenset(thin))
