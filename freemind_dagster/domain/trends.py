"""A label's value in one week, as commands, pages and briefs show it."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from freemind_dagster.domain import french


class Example(BaseModel, frozen=True):
    id: str
    text: str
    """Decoded."""


class ValueWeek(BaseModel, frozen=True):
    week: date
    """Its Monday."""
    value: str
    title: str
    tweets: int
    days: int
    """How many of the week's days have all their tweets. The two figures that follow are about those days."""
    customers: int
    usual: float | None
    rising: bool
    examples: list[Example] = []
    """Only for a value that is rising."""

    @property
    def in_french(self) -> str:
        days = f" en {french.counted(self.days, 'jour')}" if self.days < 7 else ""
        return f"{french.counted(self.customers, 'client')}{days}, contre {french.number(self.usual)} d’ordinaire"


def by_value(found: Sequence[ValueWeek]) -> list[list[ValueWeek]]:
    """The weeks of each value that has a tweet, the commonest value first."""
    totals: Counter[str] = Counter()
    for one in found:
        totals[one.value] += one.tweets
    return [[one for one in found if one.value == value] for value, total in totals.most_common() if total]
