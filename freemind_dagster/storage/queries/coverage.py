"""Where the export has no customer tweet for so long that it must be missing some."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from freemind_dagster.storage.warehouse.connection import Db


class Gap(NamedTuple):
    """Both days are part of the gap."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def gaps(db: Db, gap_days: int) -> list[Gap]:
    """Each run of `gap_days` days or more with no customer tweet, between the export's first and last days."""
    rows = db.rows(
        """WITH days AS (SELECT day, bool_or(author_kind = 'customer') AS seen FROM tweets_enriched GROUP BY day),
           edges AS (SELECT day FROM days WHERE seen UNION SELECT unnest([min(day) - 1, max(day) + 1]) FROM days)
           SELECT lag(day) OVER (ORDER BY day) + 1 AS first, day - 1 AS last FROM edges
           QUALIFY last - first + 1 >= $gap_days ORDER BY day""",
        gap_days=gap_days,
    )
    return [Gap(**row) for row in rows]


@dataclass(frozen=True)
class Coverage:
    """The days that the export can speak for."""

    first: date
    last: date
    gaps: Sequence[Gap]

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
    (span,) = db.rows("SELECT min(day) AS first, max(day) AS last FROM tweets_enriched")
    return Coverage(span["first"] or date.max, span["last"] or date.min, gaps(db, gap_days))
