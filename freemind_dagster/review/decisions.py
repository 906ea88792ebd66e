"""Deciding, skipping and undoing, with several reviewers at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.journal import events, reviews
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.reviews import Ledger, Review

_BATCH, _UNDO, _SKIP = "review_batch", "review_undo", "review_skip"


@dataclass
class Outcome:
    saved: list[str] = field(default_factory=list)
    """The tweets' ids."""
    repeated: list[str] = field(default_factory=list)
    """Those of `saved` for which this very decision stood already, and was not recorded again."""
    conflicts: list[Review] = field(default_factory=list)
    """The decisions that stood in the way, and still stand."""


def decide(
    journal: Journal,
    labels: Mapping[str, Labels | None],
    *,
    reviewer: str,
    seen: int,
    note: str | None = None,
    declared: Chosen | None = None,
) -> Outcome:
    """Record labels by tweet id, as one batch to undo.

    `seen` is `reviews.last_id` from before the reviewer's view of these tweets was read. A different decision made
    since then is a conflict, and that tweet is left alone. A decision sent twice is one decision, for one undo.
    `declared` goes to each of the tweets, beside the values of declared labels that stand.
    """
    outcome, note = Outcome(), (note or "").strip() or None
    with reviews.ledger(journal, exclusive=True) as book:
        ids = []
        for tweet_id, chosen in labels.items():
            history = book.history(tweet_id)
            if history and history[-1].id > seen and differs(history[-1], chosen, declared or {}):
                outcome.conflicts.append(history[-1])
                continue
            values = {**(history[-1].declared if history else {}), **(declared or {})} if chosen else {}
            if history and history[-1].declared == values and _is_the_same(history[-1], chosen, reviewer, note):
                outcome.repeated.append(tweet_id)
            else:
                ids.append(book.add(tweet_id, chosen, reviewer, "human", note, values))
            outcome.saved.append(tweet_id)
        if ids:
            book.log.add(_BATCH, reviewer, {"first": ids[0], "last": ids[-1]})
    return outcome


def differs(standing: Review, labels: Labels | None, declared: Chosen) -> bool:
    """Whether this would replace something that the standing decision says."""
    replaced = any(standing.declared.get(name, value) != value for name, value in declared.items())
    return replaced or standing.labels not in (labels, None)


def _is_the_same(standing: Review, labels: Labels | None, reviewer: str, note: str | None) -> bool:
    same = (standing.reviewer, standing.source, standing.labels) == (reviewer, "human", labels)
    return same and note in (None, standing.note)


def undoable(journal: Journal, reviewer: str) -> list[Review]:
    """What `undo` would take back."""
    with reviews.ledger(journal) as book:
        return _last_batch(book, reviewer)[1]


def undo(journal: Journal, reviewer: str, shown: list[Review] | None = None) -> Outcome:
    """Put back what stood before the reviewer's last batch, except where somebody else has decided since.

    `shown` is what `undoable` gave when the undo was offered. If that is no longer the last batch, nothing is done.
    """
    outcome = Outcome()
    with reviews.ledger(journal, exclusive=True) as book:
        batch, made = _last_batch(book, reviewer)
        if shown is not None and shown != made:
            return outcome
        for review in made:
            history = book.history(review.tweet_id)
            if (history[-1].reviewer, history[-1].labels, history[-1].declared) != (
                reviewer,
                review.labels,
                review.declared,
            ):
                outcome.conflicts.append(history[-1])
                continue
            earlier = [other for other in history if other.id < review.id]
            if earlier and (before := earlier[-1]).labels:
                # Under its own author's name, so that it is theirs to undo in turn.
                book.add(review.tweet_id, before.labels, before.reviewer, before.source, before.note, before.declared)
            else:
                book.add(review.tweet_id, None, reviewer, "human", None)
            outcome.saved.append(review.tweet_id)
        if made:
            book.log.add(_UNDO, reviewer, {"batch": batch})
    return outcome


def _last_batch(book: Ledger, reviewer: str) -> tuple[int, list[Review]]:
    undone = {event.data["batch"] for event in book.log.read(_UNDO, reviewer)}
    for event in reversed(book.log.read(_BATCH, reviewer)):
        if event.id not in undone and (made := book.between(event.data["first"], event.data["last"])):
            return event.id, made
    return 0, []


def history(journal: Journal, tweet_id: str) -> list[Review]:
    with reviews.ledger(journal) as book:
        return book.history(tweet_id)


def skip(journal: Journal, tweet_id: str, reviewer: str) -> None:
    with events.log(journal) as log:
        log.add(_SKIP, reviewer, {}, tweet_id=tweet_id)


def skipped(journal: Journal, reviewer: str) -> list[str]:
    """The tweets at the end of this reviewer's queue, the latest skipped last."""
    with events.log(journal) as log:
        ids = [event.tweet_id for event in log.read(_SKIP, reviewer) if event.tweet_id]
    return list(dict.fromkeys(reversed(ids)))[::-1]
