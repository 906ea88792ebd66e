"""Where the export has no customer tweet for so long that it must be missing some."""

from datetime import date
from typing import NamedTuple

from freemind_dagster.storage.db import Db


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
