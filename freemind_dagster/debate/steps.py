"""What comes next in a debate. It follows from the transcript alone, so a debate resumes wherever it was cut."""

from collections.abc import Callable, Mapping
from statistics import fmean

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import measures
from freemind_dagster.debate.entries import EXPERTS, AnyEntry, SeatKey, Task
from freemind_dagster.debate.experts import prompts
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import Labels
from freemind_dagster.rules.findings import label_set
from freemind_dagster.rules.logician import gate

MOST_JUDGEMENTS = 3

Weigh = Callable[[Transcript], Mapping[SeatKey, float]]


def requests(transcript: Transcript) -> list[tuple[SeatKey, Task]]:
    """Those that are needed now, and can be sent together."""
    phase, debating = transcript.phase, transcript.opened.strategy == "debate"
    if phase == "opening" or phase == "argument":
        if speakers := [seat for seat in EXPERTS if not transcript.has_done(seat, phase)]:
            return [(seat, phase) for seat in speakers]
        scorers = [seat for seat in EXPERTS if debating and prompts.to_score(transcript, seat)]
        return [(seat, "scores") for seat in scorers if not transcript.has_done(seat, "scores")]
    if phase == "verdict" and debating:
        judgements = transcript.current(e.Judgement)
        done = any(judgement.ruling.accepted for judgement in judgements) or len(judgements) >= MOST_JUDGEMENTS
        return [] if done or transcript.has_done("judge", "verdict") else [("judge", "verdict")]
    return [("judge", "clarification")] if phase == "clarification" else []


def conclusion(transcript: Transcript, weigh: Weigh) -> AnyEntry:
    """The entry that ends the phase, once it needs no request."""
    ballots = {seat: statement.labels for seat, statement in transcript.positions.items()}
    if not ballots:
        return e.Abandoned()
    if transcript.phase == "vote":
        weights = dict(weigh(transcript))
        return e.Vote(ballots=ballots, weights=weights, labels=measures.elect(ballots, weights))
    if isinstance(vote := transcript.milestone, e.Vote):
        return _verdict(transcript, vote)
    scores, opened = transcript.current(e.Scores), transcript.opened
    agreement, consensus = measures.agreement(ballots.values()), measures.consensus(scores)
    consensuses = [*(ended.consensus for ended in transcript.every(e.RoundEnded)), consensus]
    extra = transcript.last(e.Verdict) is not None
    return e.RoundEnded(
        round=transcript.round,
        agreement=agreement,
        consensus=consensus,
        ratings={seat: fmean(marks) for seat, marks in measures.received(scores).items()},
        ending="vote"
        if opened.strategy == "vote"
        else measures.ending(agreement, consensuses, opened.most_rounds, extra),
    )


def _verdict(transcript: Transcript, vote: e.Vote) -> e.Verdict:
    for judgement in transcript.current(e.Judgement):
        if judgement.ruling.accepted:
            labels = Labels.model_validate(judgement.labels)
            return e.Verdict(labels=labels, summary=judgement.argument, ruling=judgement.ruling)
    ruling = gate(label_set(vote.labels), transcript.opened.facts)
    if not ruling.accepted:
        raise FreeMindError(f"The solver refuses the vote: {' '.join(ruling.reasons)} Run `freemind rules verify`.")
    return e.Verdict(labels=vote.labels, summary=None, ruling=ruling)
