"""Debates in the journal's log.

An event's subject is its debate. Its data also holds the `state` in which it leaves the debate, so that lists need no
transcript.
"""

import json
from datetime import datetime
from typing import NamedTuple

from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

KIND = "debate"


class Heading(NamedTuple):
    id: str
    tweet_id: str
    state: str
    origin: str
    setup: str
    changed_at: datetime
    overtaken: bool
    """Whether a decision about the tweet, made since the debate opened, stands."""


_HEADINGS = f"""
SELECT span.subject, first.tweet_id, json_extract(last.data, '$.state'), json_extract(first.data, '$.origin'),
       json_extract(first.data, '$.setup'), last.at,
       (SELECT labels IS NOT NULL AND id > json_extract(first.data, '$.last_review')
        FROM reviews WHERE tweet_id = first.tweet_id ORDER BY id DESC LIMIT 1)
FROM (SELECT subject, min(id) AS low, max(id) AS high FROM events WHERE kind = '{KIND}' GROUP BY subject) span
JOIN events first ON first.id = span.low JOIN events last ON last.id = span.high
ORDER BY span.low
"""


def headings(journal: Journal, *, comparisons: bool = False) -> list[Heading]:
    """Oldest first. The debates that are held only to compare strategies are kept apart from the others."""
    with journal.connect() as db:
        rows = db.execute(_HEADINGS).fetchall()
    found = (Heading._make([*row[:5], datetime.fromisoformat(row[5]), bool(row[6])]) for row in rows)
    return [heading for heading in found if (heading.origin == "comparison") == comparisons]


def waiting(journal: Journal) -> dict[str, Heading]:
    """The debates whose verdict waits for a person, by tweet id."""
    return {each.tweet_id: each for each in headings(journal) if each.state == "waiting" and not each.overtaken}


_TRACK_RECORD = f"""
SELECT json_extract(said.data, '$.labels'), decided.labels
FROM (SELECT tweet_id, data, max(id) FROM events
      WHERE kind = '{KIND}' AND tweet_id IN (SELECT tweet_id FROM reviews) AND tweet_id <> :besides
        AND json_extract(data, '$.type') = 'statement'
        AND json_extract(data, '$.seat') = :seat AND json_extract(data, '$.model') = :model
        AND subject IN (SELECT value FROM json_each(:debates))
      GROUP BY tweet_id) said
JOIN (SELECT tweet_id, labels, max(id) FROM reviews GROUP BY tweet_id) decided USING (tweet_id)
WHERE decided.labels IS NOT NULL
"""


def track_record(journal: Journal, seat: str, model: str, besides: str) -> list[tuple[Row, Row]]:
    """For each other tweet that a person has decided: the last labels that this model gave in this seat, and theirs."""
    held = json.dumps([heading.id for heading in headings(journal)])
    with journal.connect() as db:
        rows = db.execute(_TRACK_RECORD, {"seat": seat, "model": model, "besides": besides, "debates": held})
        return [(json.loads(said), json.loads(decided)) for said, decided in rows]
