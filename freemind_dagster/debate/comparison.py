"""One model, a vote and a debate on the same tweets. No label is changed, and nothing waits for a person."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import measures
from freemind_dagster.debate.moderator import Moderator, conducting
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.labels import Labels
from freemind_dagster.rules.dossier import load_dossier
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.queries import current_tables, debate_tweets

Method = Literal["single", "vote", "debate"]


@dataclass
class Trial:
    labels: dict[str, Labels | None] = field(default_factory=dict)
    """By tweet id. None when the models gave nothing usable."""
    requests: int = 0
    """What the method costs alone, whether the answers were asked for now or came from the journal."""


def compare(
    settings: Settings, home: Home, reference: Mapping[str, Labels], limit: int | None, say: Callable[[str], None]
) -> dict[Method, Trial]:
    """On a fixed sample of `limit` of the reference's tweets, leaving out unknown ids and operator replies.

    One debate gives all three: `single` is the first expert's opening statement, and `vote` is the vote on the three
    opening statements. The reference's labels are shown to nobody.
    """
    moderator = Moderator.of(settings, home)
    home.require()
    with current_tables.read(home) as db:
        ids = sorted(debate_tweets.texts(db, reference), key=lambda each: hashlib.sha256(each.encode()).digest())[
            :limit
        ]
    held = {heading.setup: heading.id for heading in debates.headings(home.journal, comparisons=True)}
    trials: dict[Method, Trial] = {"single": Trial(), "vote": Trial(), "debate": Trial()}
    for number, tweet_id in enumerate(ids, start=1):
        say(f"Debate {number} of {len(ids)}")
        setup = moderator.setup(load_dossier(home, settings.accounts, tweet_id), "debate")
        debate_id = held.get(setup) or moderator.open(tweet_id, origin="comparison")
        with conducting(home, debate_id):
            transcript = moderator.advance(debate_id)
        verdict = transcript.last(e.Verdict)
        outcomes: dict[Method, tuple[Labels | None, int]] = {
            "single": _from_openings(transcript, e.EXPERTS[:1]),
            "vote": _from_openings(transcript, e.EXPERTS),
            "debate": (verdict.labels if verdict else None, transcript.requests),
        }
        for method, (labels, requests) in outcomes.items():
            trials[method].labels[tweet_id] = labels
            trials[method].requests += requests
    return trials


def _from_openings(transcript: Transcript, seats: tuple[e.SeatKey, ...]) -> tuple[Labels | None, int]:
    openings = {each.seat: each.labels for each in transcript.every(e.Statement) if each.round == 1}
    ballots = {seat: openings[seat] for seat in seats if seat in openings}
    wasted = sum(
        each.answered and each.task == "opening" and each.seat in seats for each in transcript.every(e.Unusable)
    )
    vote = transcript.last(e.Vote)
    return measures.elect(ballots, vote.weights) if vote and ballots else None, len(ballots) + wasted
