"""The alerts that the tables call for, whether or not they were sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta

from freemind_dagster.desk import wording
from freemind_dagster.desk.alerts.alert import RECENT, Alert, link
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.flags import DANGER_FLAGS, FLAG_NAMES
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.journal.events import Event
from freemind_dagster.storage.queries import alerts, incidents
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

MORNING = time(6)
_ADVICE = {
    "self_harm": "évoque peut-être le suicide ou un geste contre soi. À lire sans délai ; le 3114 répond jour et nuit",
    "violence": "contient peut-être une menace de violence. À lire sans délai, et à signaler si elle est crédible",
}


def safety(db: Db, newest: datetime) -> Iterator[Alert]:
    for row in alerts.dangers(db, since=newest - RECENT):
        flag = next(flag for flag in DANGER_FLAGS if flag in row["flags"])
        reason = f"Un tweet du {french.moment(row['created_at'])} {_ADVICE[flag]}."
        title = f"{FLAG_NAMES[flag].capitalize()} ({flag})"
        yield Alert("safety", row["id"], title, reason, link("explore", tweet=row["id"]), row["id"])


def recent_incidents(db: Db, newest: datetime, told: Sequence[Event]) -> Iterator[tuple[Alert, Row]]:
    """One that grows, or changes its id, is still the same. But each that was told stands for one incident only."""
    rows = incidents.every(db, since=newest - 2 * RECENT)
    marks = {row["incident_id"]: _marks(row) for row in rows}
    keys: dict[str, str] = {}
    for event in {event.subject: event for event in told}.values():
        if same := [name for name in marks if _may_be_the_same(marks[name], event.data)]:
            likeness = {name: [marks[name][key] == event.data.get(key) for key in _TELLING] for name in same}
            keys.setdefault(max(same, key=likeness.__getitem__), event.subject)
    taken = {event.subject for event in told}
    for row in rows:
        name = row["incident_id"]
        if row["ended_at"] > newest - RECENT:
            # Its id may have been another's when that one was told.
            key = keys.get(name) or (f"{name}:{digest(marks[name])}" if name in taken else name)
            title, page = f"Incident : {wording.label(row)}", link("incidents", incident=name)
            yield Alert("incident", key, title, wording.incident(row), page, marks=marks[name]), row


_TELLING = ("is_outage", "place", "notice", "id")


def _marks(row: Row) -> Row:
    return {
        **{end: row[end].isoformat() for end in ("started_at", "ended_at")},
        "id": row["incident_id"],
        "is_outage": row["kind"] == "outage",
        # Digests, so that forgetting a tweet doesn't erase the record, and have the incident told again.
        "place": digest(row["places"][:1]),
        "notice": row["notice_id"] and digest(row["notice_id"]),
    }


def _may_be_the_same(now: Row, told: Row) -> bool:
    (start, end), (told_start, told_end) = (
        [datetime.fromisoformat(marks[end]) for end in ("started_at", "ended_at")] for marks in (now, told)
    )
    return (start < told_end and told_start < end) or bool(now["notice"] and now["notice"] == told.get("notice"))


def late_cases(cases: Sequence[Row], newest: datetime, told: Sequence[Event]) -> Iterator[Alert]:
    """Once for each wait. A case is known by its tweets, since a late import or a merge may change its id."""
    earlier = defaultdict(list)
    for event in told:
        earlier[event.tweet_id].append(event)
    for case in cases:
        if case["last_tweet_at"] > newest - RECENT:
            last, since = case["tweet_ids"][-1], case["waiting_since"]
            keys = (event.subject for id in case["tweet_ids"] for event in earlier[id] if _saw(event, since))
            reason = f"Un dossier urgent attend une réponse depuis le {french.moment(since)}. Motif : {case['reason']}"
            yield Alert(
                "late_case",
                next(keys, f"{last}:{since.timestamp():.0f}"),
                "Dossier urgent en retard",
                reason.removesuffix(".") + ".",
                link("cases", case=case["case_id"]),
                last,
                {"until": case["last_tweet_at"].isoformat()},
            )


def _saw(event: Event, moment: datetime) -> bool:
    return datetime.fromisoformat(event.data["until"]) >= moment


def brief(db: Db, now: datetime) -> Iterator[Alert]:
    """Yesterday's, from the morning on."""
    local = now.astimezone(DAY_ZONE)
    day = local.date() - timedelta(days=1)
    if local.time() >= MORNING and (row := alerts.brief_of(db, day)) and row["status"] != "rejected":
        status = "Approuvée." if row["status"] == "approved" else "Brouillon : personne ne l’a encore relue."
        reason = f"{row['subject']} Confiance {row['confidence']}. {status}"
        title = f"Synthèse du {french.long_day(day, weekday=True)}"
        yield Alert("brief", day.isoformat(), title, reason, link("briefs", day=day.isoformat()))
