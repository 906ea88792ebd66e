"""How the debates of a home have gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from freemind_dagster.debate import entries as e
from freemind_dagster.debate.transcript import Transcript


@dataclass(frozen=True)
class Figures:
    """A figure is None while there is nothing to compute it from."""

    debates: int
    requests: int
    unanimous: int
    """The debates in which the experts came to give the same five labels."""
    rounds_to_consensus: float | None
    """The mean, over those."""
    hallucination_rate: float | None
    """Of the statements, judgements and clarifications."""
    decided: int
    approval_rate: float | None
    decision_seconds: float | None
    """The median, from the last verdict to the person's final decision."""


def summarise(transcripts: Sequence[Transcript]) -> Figures:
    rounds, approvals, delays = [], [], []
    for transcript in transcripts:
        rounds += [ended.round for ended in transcript.every(e.RoundEnded) if ended.agreement == 1][:1]
        decision, verdict = transcript.last(e.Decision), transcript.last(e.Verdict)
        if decision and verdict and transcript.phase == "closed":
            approvals.append(decision.action == "approve")
            delays.append((decision.at - verdict.at).total_seconds())
    hallucinated = [speech.hallucinated for transcript in transcripts for speech in transcript.every(e.Speech)]
    return Figures(
        debates=len(transcripts),
        requests=sum(transcript.requests for transcript in transcripts),
        unanimous=len(rounds),
        rounds_to_consensus=fmean(rounds) if rounds else None,
        hallucination_rate=fmean(hallucinated) if hallucinated else None,
        decided=len(approvals),
        approval_rate=fmean(approvals) if approvals else None,
        decision_seconds=median(delays) if delays else None,
    )
