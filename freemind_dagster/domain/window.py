"""A span of days."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Window:
    """Both ends are included, and either may be open."""

    first: date | None = None
    last: date | None = None

    def select(self, days: Iterable[date]) -> list[date]:
        return [day for day in days if (self.first or date.min) <= day <= (self.last or date.max)]
