"""What an incident looks like. It follows from labels, so a person's correction may change it."""

from freemind_dagster.desk import wording
from freemind_dagster.storage.queries import current_tables, incidents
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

# People answer an advert or a popular tweet with their old faults, so it takes more of them to make an outage.
OUTAGE_SHARE, OUTAGE_SHARE_IN_A_THREAD = 0.5, 0.75
_REACTION_SHARE = 1 / 3


def kind(facts: Row) -> str:
    outage, reacting = facts["panne_share"], facts["parent_share"] or 0
    if facts["found_by"] not in ("burst", None):
        return "outage"
    if reacting < _REACTION_SHARE:
        return "outage" if outage >= OUTAGE_SHARE else "other"
    if facts["parent_id"] == facts["notice_id"] or outage >= OUTAGE_SHARE_IN_A_THREAD:
        return "outage"
    return "advert" if facts["parent_kind"] in ("operator", "incident") else "viral"


def as_decided(db: Db) -> list[Row]:
    """The stored incidents, with the share of outage tweets, the kind and the title that the next run will give."""
    stored, decided = incidents.every(db), set(current_tables.overlaid_days(db))
    touched = {row["incident_id"]: row for row in stored if decided.intersection(incidents.days_of(row))}
    days = sorted({day for row in touched.values() for day in incidents.days_of(row)})
    for name, facts in (incidents.outage_shares(db, list(touched), days) if touched else {}).items():
        touched[name].update(panne_share=facts["panne_share"], kind=kind(touched[name] | facts))
    for row in stored:
        if row["incident_id"] in touched or not row["title"]:
            row["title"] = wording.title(row)
    return stored
