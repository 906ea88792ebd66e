"""What the journal keeps about briefs: decisions, struck items and an LLM's prose."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from freemind_dagster.domain.brief import Decision, Evidence, Item, Quote, Status
from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

_KIND = "brief"


@dataclass
class Record:
    """All that was said about one period's brief."""

    last_event: int = 0
    decision: Decision | None = None
    struck: set[str] = field(default_factory=set)
    prose: dict[str, list[Row]] = field(default_factory=dict)
    """The sentences, by the digest of the evidence that they were written from."""


class Overtaken(Exception):
    """Somebody has acted on the brief since this person saw it, and nothing was written."""

    def __init__(self, record: Record) -> None:
        self.record = record


def records(journal: Journal) -> defaultdict[str, Record]:
    """By the period's key."""
    with events.log(journal) as log:
        return _replayed(log.read(_KIND))


def _replayed(entries: Sequence[events.Event]) -> defaultdict[str, Record]:
    found: defaultdict[str, Record] = defaultdict(Record)
    for event in entries:
        record, data = found[event.subject], event.data
        record.last_event = event.id
        if "status" in data:
            record.decision = Decision(at=event.at, **data)
        elif "item" in data:
            (record.struck.add if data["struck"] else record.struck.discard)(data["item"])
        else:
            record.prose[data["digest"]] = data["sentences"]
    return found


def days_touched(journal: Journal, after: int) -> tuple[set[date], int]:
    """The days whose daily brief people have acted on since, and the last event's number."""
    with events.log(journal) as log:
        entries = log.read(_KIND, after=after)
    by_people = [event.subject for event in entries if "reviewer" in event.data]
    days = {date.fromisoformat(subject) for subject in by_people if "W" not in subject}
    return days, entries[-1].id if entries else after


def last_id(journal: Journal) -> int:
    with journal.connect() as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM events WHERE kind = ?", (_KIND,)).fetchone()[0])


def decide(
    journal: Journal, evidence: Evidence, status: Status, reviewer: str, note: str = "", seen: Record | None = None
) -> None:
    """Raises Overtaken unless the last decision and the struck items are still those `seen`."""
    data = {"status": status, "digest": evidence.digest, "reviewer": reviewer, "note": note}
    with events.log(journal, exclusive=True) as log:
        now = _record(log, evidence)
        last = now.decision
        if last and last.model_dump(exclude={"at"}) == data | {"note": note or last.note}:  # a second press
            return
        if seen and (now.decision, now.struck) != (seen.decision, seen.struck):
            raise Overtaken(now)
        log.add(_KIND, evidence.period.key, data)


def strike(journal: Journal, evidence: Evidence, keys: set[str], reviewer: str, seen: Record | None = None) -> None:
    """`keys` are all of this evidence that is to be left out: any other item that it shows as struck comes back.

    Raises Overtaken if there is a newer decision than the one `seen`, since that decision would lapse.
    """
    changed: list[Item] = [item for item in evidence.items if item.key in keys]
    changed += [item for item in evidence.struck if item.key not in keys]
    with events.log(journal, exclusive=True) as log:
        now = _record(log, evidence)
        for item in changed:
            if (item.key in now.struck) == (item.key in keys):
                continue
            if seen and now.decision != seen.decision:
                raise Overtaken(now)
            data = {"item": item.key, "struck": item.key in keys, "reviewer": reviewer}
            log.add(_KIND, evidence.period.key, data, tweet_id=item.tweet_id if isinstance(item, Quote) else None)


def _record(log: events.Log, evidence: Evidence) -> Record:
    return _replayed(log.read(_KIND, evidence.period.key))[evidence.period.key]


def add_prose(journal: Journal, evidence: Evidence, model: str, sentences: Sequence[Row]) -> None:
    # With the ids of the tweets that the model read, so that forgetting one of them erases the prose.
    tweets = [quote.tweet_id for quote in evidence.of_kind(Quote)]
    data = {"digest": evidence.digest, "model": model, "sentences": sentences, "tweets": tweets}
    with events.log(journal) as log:
        log.add(_KIND, evidence.period.key, data)
