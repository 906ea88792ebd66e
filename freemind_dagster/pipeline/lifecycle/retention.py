"""`retention_days`: once a day, the oldest tweets are forgotten."""

from datetime import date, datetime, timedelta

from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import forgotten


def today() -> date:
    return datetime.now(DAY_ZONE).date()


def is_due(home: Home, settings: Settings) -> bool:
    """Whether the next run has a new day to erase. This one needs no lock."""
    return home.journal.path.exists() and _new_first_day(home, settings) is not None


def request(home: Home, settings: Settings) -> None:
    """As `forget --before` does."""
    if day := _new_first_day(home, settings):
        forgotten.add(home.journal, before=day)


def _new_first_day(home: Home, settings: Settings) -> date | None:
    if not settings.retention_days:
        return None
    day = today() - timedelta(days=min(settings.retention_days, (today() - date.min).days))
    return day if day > (forgotten.first_day_kept(home.journal) or date.min) else None
