"""The steps that look across days: incidents, then each day's brief."""

import json
from datetime import date

from freemind_dagster.domain import flags
from freemind_dagster.domain.brief import Brief, Period, digest
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline import alerts, cores
from freemind_dagster.pipeline.run import Run
from freemind_dagster.reports.briefs.compose import add_prose, compose
from freemind_dagster.reports.briefs.extract import Surroundings
from freemind_dagster.storage import brief_log, briefs, changes, incidents
from freemind_dagster.storage.brief_log import Record
from freemind_dagster.storage.db import Days, Row
from freemind_dagster.storage.tables import BRIEFS, INCIDENTS


def find_incidents(run: Run, days: Days, *, offline: bool = False) -> None:
    """All are looked for, whichever days changed: a day is in the baseline of the next four weeks."""
    from freemind_dagster.reports.incidents import find

    settings, notice = run.settings, flags.load(run.home.root)["notice"]
    with run.step(INCIDENTS.name, days) as db:
        changed = set(changes.pending_days(db, INCIDENTS.name))
        found = find(db, settings.gap_days, settings.incident_min_authors, notice, changed, cores.spread)
        incidents.replace(db, found)
    if not offline:
        alerts.announce(run)


def write_briefs(run: Run, days: Days, *, offline: bool = False) -> None:
    """Those of these days, and of any other whose incidents, baseline, gaps or decisions have changed."""
    if run.settings.brief_prose and not offline:
        _ask_for_prose(run, days)
    records, changed = brief_log.records(run.home.journal), set(days)
    with run.step(BRIEFS.name, days) as db:
        around, stored = Surroundings.read(db, run.settings.gap_days), briefs.stored_surroundings(db)
        hashes = {day: _surroundings_hash(Period.of(day), around, records[day.isoformat()]) for day in stored}
        stale = [Period.of(day) for day in stored if day in changed or stored[day] != hashes[day]]
        briefs.store(db, [_row(brief, hashes) for brief in compose(db, stale, around, records)])
    run.tally["briefs"] += len(stale)


def _surroundings_hash(period: Period, around: Surroundings, record: Record) -> str:
    found = [incident.model_dump(mode="json") for incident in around.incidents(period)]
    return digest([around.history(period), around.notes(period), found, record.last_event])


def _row(brief: Brief, hashes: dict[date, str]) -> Row:
    day = brief.evidence.period.first
    return {
        "day": day,
        "status": brief.status,
        **brief.synthesis.model_dump(include={"theme", "subject", "confidence"}),
        "dropped": len(brief.evidence.dropped),
        "brief": json.dumps(brief.shared(), ensure_ascii=False),
        "surroundings_hash": hashes[day],
    }


def _ask_for_prose(run: Run, days: Days) -> None:
    """For recent days only: nobody should pay for prose on years of history."""
    with run.home.warehouse.read() as db:
        latest = incidents.latest_tweet_at(db)
        since = (latest - alerts.RECENT).astimezone(DAY_ZONE).date() if latest else date.max
        periods = [Period.of(day) for day in days if day > since]
        around = Surroundings.read(db, run.settings.gap_days)
        drafts = list(compose(db, periods, around, brief_log.records(run.home.journal)))
    try:
        for brief in drafts:
            add_prose(run.settings, run.home.journal, brief)
    except FreeMindError as error:
        run.say(f"Warning: the briefs have no prose. {error}")
