"""Publishing the days on which a person has just decided, and no others."""

from datetime import date

from freemind_dagster.cli.output import say
from freemind_dagster.cli.starting import spare_pandas
from freemind_dagster.cli.summary import show_summary
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.settings import Settings


def publish_days(settings: Settings, days: list[date]) -> None:
    from freemind_dagster.defs.engine import DagsterEngine
    from freemind_dagster.pipeline.lifecycle import operations

    if not days:
        return
    spare_pandas(settings)
    try:
        show_summary(operations.publish_days(settings, DagsterEngine(settings, quick=True), say, days), settings)
    except FreeMindError as error:
        raise FreeMindError(f"{error}\nThe decisions are recorded; `freemind review publish` tries again.") from error
