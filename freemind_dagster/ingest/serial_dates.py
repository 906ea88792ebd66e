"""Spreadsheets store a date as a count of days."""

from datetime import datetime, timedelta

_LAST_DAY = 2_900_000


def from_serial(days: float, *, from_1904: bool = False) -> datetime | None:
    """The wall-clock time, to the second, or None if no date has this number."""
    if not 0 <= days < _LAST_DAY:
        return None
    start = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")
    return start + timedelta(seconds=round(days * 86_400))
