"""`daily_briefs`: each day's brief."""

import json
from datetime import date

from freemind_dagster.briefs.compose import add_prose, compose
from freemind_dagster.briefs.extract import Surroundings, history_days
from freemind_dagster.desk.alerts.alert import RECENT
from freemind_dagster.domain.brief import Brief, Period, digest
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.journal import brief_records
from freemind_dagster.storage.journal.brief_records import Record
from freemind_dagster.storage.queries import incidents
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.steps import daily_briefs
from freemind_dagster.storage.warehouse.tables import BRIEFS, INCIDENTS

# What a brief shows of an incident.
_SHOWN = [
    name for name in INCIDENTS.names if name not in ("examples", "tweet_ids", "leads_hash") and "_text" not in name
]


def write_briefs(run: Run, days: Days) -> None:
    """Those of these days, and of any other whose incidents, baseline, gaps or decisions have changed."""
    if run.settings.brief_prose and not run.offline:
        _ask_for_prose(run, days)
    records, changed = brief_records.records(run.home.journal), set(days)
    with run.step(BRIEFS.name, days) as db:
        around, stored = Surroundings.read(db, run.settings.gap_days), daily_briefs.stored_surroundings(db)
        hashes = {day: _surroundings_hash(Period.of(day), around, records[day.isoformat()]) for day in stored}
        stale = [Period.of(day) for day in stored if day in changed or stored[day] != hashes[day]]
        daily_briefs.store(db, [_row(brief, hashes) for brief in compose(db, stale, around, records)])
    run.tally["briefs"] += len(stale)


def _surroundings_hash(period: Period, around: Surroundings, record: Record) -> str:
    found = [[row[name] for name in _SHOWN] for row in around.incident_rows(period)]
    incomplete = [day for day in history_days(period) if day in around.coverage.partial or day in around.coverage.thin]
    return digest([around.history(period), around.notes(period), found, record.last_event, incomplete])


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
        since = (latest - RECENT).astimezone(DAY_ZONE).date() if latest else date.max
        periods = [Period.of(day) for day in days if day > since]
        around = Surroundings.read(db, run.settings.gap_days)
        drafts = list(compose(db, periods, around, brief_records.records(run.home.journal)))
    try:
        for brief in drafts:
            add_prose(run.settings, run.home.journal, brief)
    except FreeMindError as error:
        run.say(f"Warning: the briefs have no prose. {error}")
