"""Where tweets are missing: no customer wrote for too long to be true, or the feed from X was not read."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from freemind_dagster.domain.feed import FEED, Lapse
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.warehouse import feed
from freemind_dagster.storage.warehouse.connection import Db


class Gap(NamedTuple):
    """Both days are part of the gap."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def gaps(db: Db, gap_days: int) -> list[Gap]:
    return list(of(db, gap_days).gaps)


def _gaps(db: Db, gap_days: int, unread: set[date]) -> list[Gap]:
    """Each run of days with no customer tweet, if it has `gap_days` days or more, or one that the feed did not read."""
    rows = db.rows(
        """WITH days AS (SELECT day, bool_or(author_kind = 'customer') AS seen FROM tweets_enriched GROUP BY day),
           edges AS (SELECT day FROM days WHERE seen UNION SELECT unnest([min(day) - 1, max(day) + 1]) FROM days)
           SELECT lag(day) OVER (ORDER BY day) + 1 AS first, day - 1 AS last FROM edges
           QUALIFY first <= last ORDER BY day"""
    )
    silences = (Gap(**row) for row in rows)
    return [gap for gap in silences if gap.days >= gap_days or not unread.isdisjoint(_days(*gap))]


def file_spans(db: Db) -> list[tuple[date, date]]:
    """The first and last days of each imported file."""
    rows = db.rows(
        """SELECT min(day) AS first, max(day) AS last FROM raw_tweets JOIN imports USING (import_id)
           WHERE file <> $feed GROUP BY import_id""",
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


def of(db: Db, gap_days: int) -> Coverage:
    """With no tweet at all, it covers no day."""
    (span,) = db.rows("SELECT min(day) AS first, max(day) AS last, min(created_at) AS since FROM tweets_enriched")
    if not span["first"]:
        return Coverage(date.max, date.min, [])
    lapses = feed.lapses(db)
    unread = unfilled_days(lapses, file_spans(db), span["since"], span["last"]) if lapses else set()
    found = _gaps(db, gap_days, unread)
    partial = unread.difference(*(_days(*gap) for gap in found)) if unread else unread
    return Coverage(span["first"], span["last"], found, frozenset(partial))
