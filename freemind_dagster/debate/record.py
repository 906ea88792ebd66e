"""Reading and writing transcripts in the journal."""

from collections.abc import Iterator
from contextlib import contextmanager

from freemind_dagster.debate.entries import ENTRY, AnyEntry
from freemind_dagster.debate.transcript import CLOSED, Transcript
from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage.journal import events, reviews
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.debates import KIND, headings
from freemind_dagster.storage.journal.events import Log
from freemind_dagster.storage.journal.reviews import Ledger


def load(journal: Journal, debate_id: str) -> Transcript:
    with events.log(journal) as log:
        return _read(log, debate_id)


def refreshed(journal: Journal, transcript: Transcript) -> Transcript:
    """Parses only what is new."""
    with events.log(journal) as log:
        new = _entries(log, transcript.id, after=transcript.entries[-1].number)
    return Transcript(transcript.id, transcript.entries + new)


def find(journal: Journal, name: str) -> Transcript | None:
    """The debate with this id, or the last one about the tweet with this id."""
    ids = [heading.id for heading in headings(journal) if name in (heading.id, heading.tweet_id)]
    return load(journal, ids[-1]) if ids else None


def every(journal: Journal) -> list[Transcript]:
    """Oldest first."""
    held = headings(journal)
    with events.log(journal) as log:
        found = [Transcript(heading.id, _entries(log, heading.id, after=0)) for heading in held]
    return [transcript for transcript in found if transcript.entries]


def unfinished(log: Log, tweet_id: str) -> list[Transcript]:
    """The debates about this tweet that go on, or whose verdict waits."""
    found = [_read(log, debate_id) for debate_id in log.subjects(KIND, tweet_id)]
    return [one for one in found if one.state not in (*CLOSED, "stopped") and one.opened.origin != "comparison"]


@contextmanager
def editing(journal: Journal, debate_id: str) -> Iterator[tuple[Transcript, Ledger]]:
    """The transcript, which nobody else can add to before the block ends."""
    with reviews.ledger(journal, exclusive=True) as book:
        yield _read(book.log, debate_id), book


def write(log: Log, transcript: Transcript, entry: AnyEntry) -> None:
    after = Transcript(transcript.id, (*transcript.entries, entry))
    data = entry.model_dump(mode="json") | {"state": after.state, "tweets": after.opened.tweets}
    log.add(KIND, after.id, data, tweet_id=after.opened.tweet_id)


def add(journal: Journal, debate_id: str, entry: AnyEntry, *, after: AnyEntry | None = None) -> None:
    """With `after`, only if that is still the last entry."""
    with editing(journal, debate_id) as (transcript, book):
        if after is None or transcript.entries[-1].number == after.number:
            write(book.log, transcript, entry)


def _read(log: Log, debate_id: str) -> Transcript:
    if entries := _entries(log, debate_id, after=0):
        return Transcript(debate_id, entries)
    raise InputError(f"There is no debate {debate_id!r}, or it was erased. `freemind debate` lists them.")


def _entries(log: Log, debate_id: str, after: int) -> tuple[AnyEntry, ...]:
    found = log.read(KIND, debate_id, after=after)
    return tuple(ENTRY.validate_python(event.data | {"number": event.id, "at": event.at}) for event in found)
