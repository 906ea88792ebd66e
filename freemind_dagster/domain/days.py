"""Days, in Europe/Paris."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from freemind_dagster.domain.errors import InputError

Days = Sequence[date]


def parse_day(day: date | str, what: str = "DAY") -> date:
    try:
        return date(day.year, day.month, day.day) if isinstance(day, date) else date.fromisoformat(day)
    except (ValueError, TypeError):
        raise InputError(f"{what}: {day!r} is not a day. Write it as YYYY-MM-DD, such as 2024-07-19.") from None


@dataclass(frozen=True)
class Window:
    """Both ends are included, and either may be open."""

    first: date | None = None
    last: date | None = None
    only: frozenset[date] | None = None
    """If given, no other day is in it."""

    @classmethod
    def between(
        cls, first: date | str | None, last: date | str | None, names: tuple[str, str] = ("--from", "--to")
    ) -> Self:
        window = cls(parse_day(first, names[0]) if first else None, parse_day(last, names[1]) if last else None)
        if window.first and window.last and window.first > window.last:
            raise InputError(f"{names[0]} {first} is after {names[1]} {last}.")
        return window

    def select(self, days: Iterable[date]) -> list[date]:
        inside = (day for day in days if (self.first or date.min) <= day <= (self.last or date.max))
        return [day for day in inside if self.only is None or day in self.only]
