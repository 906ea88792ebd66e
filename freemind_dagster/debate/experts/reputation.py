"""Each expert's record against people's decisions."""

from freemind_dagster.debate import measures
from freemind_dagster.debate.entries import SeatKey
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.journal.database import Journal


def weights(journal: Journal, transcript: Transcript) -> dict[SeatKey, float]:
    """A record belongs to a model in a seat, and counts each other tweet once."""
    return {
        seat: measures.weight(
            [
                sum(said[label] == decided[label] for label in LABELS)
                for said, decided in debates.track_record(journal, seat, statement.model, transcript.opened.tweet_id)
            ]
        )
        for seat, statement in transcript.positions.items()
    }
