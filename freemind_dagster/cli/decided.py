"""Publishing the days on which a person has just decided, and no others."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.window import Window
from freemind_dagster.settings import Settings


@dataclass(frozen=True)
class _TheseDays(Window):
    """The days in between may be waiting for hours of an LLM's work."""

    only: frozenset[date] = frozenset()

    def select(self, days: Iterable[date]) -> list[date]:
        return [day for day in days if day in self.only]


def publish_days(settings: Settings, days: list[date]) -> None:
    from freemind_dagster.cli.materialise import locked_run, materialise

    if not days:
        return
    try:
        with locked_run(settings, window=_TheseDays(only=frozenset(days))) as run:
            materialise(run)
    except FreeMindError as error:
        raise FreeMindError(f"{error}\nThe decisions are recorded; `freemind review publish` tries again.") from error
