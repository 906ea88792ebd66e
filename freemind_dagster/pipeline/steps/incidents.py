"""`incidents`: bursts of customers' tweets, local outages, and notices."""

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

    settings = run.settings
    with run.step(INCIDENTS.name, days) as db:
        changed = changes.pending_days(db, INCIDENTS.name)
        incidents.read_signs(db, changed, flags.load(run.home.root)["notice"])
        incidents.replace(db, *find(db, settings.gap_days, settings.incident_min_authors, set(changed), cores.spread))
