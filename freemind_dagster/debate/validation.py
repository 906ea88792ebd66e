"""What a person can do to a debate. Nothing else changes a label."""

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import record
from freemind_dagster.debate.transcript import CLOSED, Transcript
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Labels
from freemind_dagster.rules.findings import in_words
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.reviews import Ledger, Review

DEFAULT_QUESTION = "Pourquoi ces étiquettes, plutôt que celles qui ont été écartées ?"


def decide(
    journal: Journal,
    seen: Transcript,
    action: e.Action,
    *,
    reviewer: str,
    note: str | None = None,
    labels: Labels | None = None,
    last_review: int | None = None,
) -> None:
    """`seen` is the debate as the person read it: a verdict that they haven't seen is never decided.

    Nor does an override replace a decision about the tweet that came after `last_review`.
    """
    note = (note or "").strip() or (DEFAULT_QUESTION if action == "clarify" else None)
    with record.editing(journal, seen.id) as (transcript, book):
        verdict = transcript.last(e.Verdict)
        if verdict is None or transcript.state != "waiting":
            raise InputError(f"No verdict waits for a decision: this debate is {transcript.state}.")
        if verdict != seen.last(e.Verdict):
            raise InputError("The debate has gone on, and has a new verdict. Read it, then decide.")
        if action == "more" and not transcript.has_round_left:
            raise InputError("No round is left. Approve, reject or override the verdict, or ask for a clarification.")
        if (action == "override") != (labels is not None):
            raise InputError("An override, and nothing else, comes with labels.")
        tweet_id, signed = transcript.opened.tweet_id, note or f"Débat {transcript.id}"
        other = overtaking(book, transcript)
        unseen = other and last_review is not None and other.id > last_review
        chosen = {"approve": verdict.labels, "override": labels}.get(action)
        if chosen and other and other.labels and other.labels != chosen and (action == "approve" or unseen):
            raise InputError(
                f"{other.reviewer} has decided this tweet since the debate opened: {in_words(other.labels)}. "
                "Reject the verdict to keep that decision, or override it."
            )
        if chosen:
            book.add(tweet_id, chosen, reviewer, "debate" if action == "approve" else "human", signed)
        record.write(book.log, transcript, e.Decision(action=action, reviewer=reviewer, note=note, labels=labels))


def overtaking(book: Ledger, transcript: Transcript) -> Review | None:
    """The decision that stands for the tweet, if it was made since the debate opened."""
    last = next(reversed(book.history(transcript.opened.tweet_id)), None)
    return last if last and last.labels and last.id > transcript.opened.last_review else None


def stop(journal: Journal, debate_id: str, reviewer: str) -> None:
    """At any moment. Whoever conducts the debate sees it and cuts the requests in flight."""
    with record.editing(journal, debate_id) as (transcript, book):
        if transcript.state not in (*CLOSED, "stopped"):
            record.write(book.log, transcript, e.Stopped(reviewer=reviewer))


def resume(journal: Journal, debate_id: str) -> None:
    with record.editing(journal, debate_id) as (transcript, book):
        if transcript.state in ("stopped", "interrupted"):
            record.write(book.log, transcript, e.Resumed())
