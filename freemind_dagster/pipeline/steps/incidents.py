"""`incidents`: the hours in which far more customers wrote than usually do."""

from freemind_dagster.domain import flags
from freemind_dagster.domain.days import Days
from freemind_dagster.pipeline.distributed import cores
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.warehouse import changes
from freemind_dagster.storage.warehouse.steps import incidents
from freemind_dagster.storage.warehouse.tables import INCIDENTS


def find_incidents(run: Run, days: Days) -> None:
    """All are looked for, whichever days changed: a day is in the baseline of the next four weeks."""
    from freemind_dagster.desk.incidents import find

    settings, notice = run.settings, flags.load(run.home.root)["notice"]
    with run.step(INCIDENTS.name, days) as db:
        changed = set(changes.pending_days(db, INCIDENTS.name))
        found = find(db, settings.gap_days, settings.incident_min_authors, notice, changed, cores.spread)
        incidents.replace(db, found)
