"""Telling the webhook about new incidents. The journal remembers each call, so a rebuild repeats none."""

from datetime import datetime, timedelta

from freemind_dagster.desk import wording
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import events
from freemind_dagster.storage.queries import incidents
from freemind_dagster.storage.rows import Row

_CALL = "webhook_call"
# Counted back from the newest tweet rather than from the clock, since an export arrives after the fact.
RECENT = timedelta(days=7)
_SENT = (
    "incident_id",
    "kind",
    "authors",
    "tweets",
    "peak_authors",
    "expected_authors",
    "panne_share",
    "terms",
    "places",
)


def due(home: Home) -> list[Row]:
    """The recent incidents that share no hour with one already announced: one that grows is still the same."""
    with home.warehouse.read() as db:
        found, latest = incidents.every(db), incidents.latest_tweet_at(db)
    with events.log(home.journal) as log:
        told = [
            [datetime.fromisoformat(call.data[end]) for end in ("started_at", "ended_at")] for call in log.read(_CALL)
        ]
    return [
        row
        for row in found
        if latest
        and row["ended_at"] > latest - RECENT
        and not any(start < row["ended_at"] and row["started_at"] < end for start, end in told)
    ]


def announce(home: Home, url: str, say: Say) -> None:
    from freemind_dagster.backends import webhook

    for row in due(home):
        span = {end: row[end].isoformat() for end in ("started_at", "ended_at")}
        body = {"text": wording.incident(row), **span, **{name: row[name] for name in _SENT}}
        try:
            webhook.post(url, body, row["incident_id"])
        except FreeMindError as error:
            say(f"Warning: incident {row['incident_id']} was not announced. {error} The next run will try again.")
            return
        with events.log(home.journal) as log:
            log.add(_CALL, row["incident_id"], span)
        say(f"incidents: the webhook was told of {row['incident_id']}")
