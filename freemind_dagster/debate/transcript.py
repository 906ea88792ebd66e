"""A debate's entries, and where they leave it."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from freemind_dagster.debate import entries as e
from freemind_dagster.debate.entries import EXPERTS, AnyEntry, Entry, SeatKey, Task

State = Literal["running", "interrupted", "stopped", "waiting", "approved", "rejected", "overridden", "abandoned"]
Phase = Literal["opening", "argument", "vote", "verdict", "clarification", "validation", "closed"]
CLOSED: tuple[State, ...] = ("approved", "rejected", "overridden", "abandoned")

MOST_ATTEMPTS = 2

_E = TypeVar("_E", bound=Entry)
_MILESTONES = (e.Opened, e.RoundEnded, e.Vote, e.Verdict, e.Decision, e.Silence, e.Abandoned)
_OUTCOMES: dict[e.Action, State] = {"approve": "approved", "reject": "rejected", "override": "overridden"}


@dataclass(frozen=True)
class Transcript:
    id: str
    entries: tuple[AnyEntry, ...]

    def every(self, kind: type[_E]) -> list[_E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def last(self, kind: type[_E]) -> _E | None:
        return next(reversed(self.every(kind)), None)

    def current(self, kind: type[_E]) -> list[_E]:
        """Those since the last milestone."""
        return [entry for entry in self.entries[self._milestone_at + 1 :] if isinstance(entry, kind)]

    def until(self, count: int) -> "Transcript":
        """The debate as it stood after this many entries."""
        return Transcript(self.id, self.entries[:count])

    @property
    def opened(self) -> e.Opened:
        return self.every(e.Opened)[0]

    @property
    def milestone(self) -> AnyEntry:
        return self.entries[self._milestone_at]

    @property
    def _milestone_at(self) -> int:
        return max(at for at, entry in enumerate(self.entries) if isinstance(entry, _MILESTONES))

    @property
    def phase(self) -> Phase:
        match self.milestone:
            case e.Opened():
                return "opening"
            case e.RoundEnded(ending=None) | e.Decision(action="more") | e.Silence():
                return "argument"
            case e.RoundEnded():
                return "vote"
            case e.Vote():
                return "verdict"
            case e.Decision(action="clarify") if not self.has_done("judge", "clarification"):
                return "clarification"
            case e.Verdict() | e.Decision(action="clarify"):
                return "validation"
        return "closed"

    @property
    def state(self) -> State:
        milestone, phase = self.milestone, self.phase
        if phase == "closed":
            return _OUTCOMES[milestone.action] if isinstance(milestone, e.Decision) else "abandoned"
        pauses = [entry for entry in self.entries if isinstance(entry, e.Stopped | e.Resumed)]
        if pauses and isinstance(pauses[-1], e.Stopped):
            return "stopped"
        if isinstance(self.entries[-1], e.Interrupted):
            return "interrupted"
        return "waiting" if phase == "validation" else "running"

    @property
    def rounds_done(self) -> int:
        return len(self.every(e.RoundEnded))

    @property
    def round(self) -> int:
        return self.rounds_done + (self.phase in ("opening", "argument"))

    @property
    def has_round_left(self) -> bool:
        return self.rounds_done < self.opened.most_rounds

    @property
    def positions(self) -> dict[SeatKey, e.Statement]:
        """Each expert's last usable statement."""
        latest = {statement.seat: statement for statement in self.every(e.Statement)}
        return {seat: latest[seat] for seat in EXPERTS if seat in latest}

    @property
    def requests(self) -> int:
        return sum(not isinstance(reply, e.Unusable) or reply.answered for reply in self.every(e.Reply))

    @property
    def was_ignored(self) -> bool:
        """Whether a silence has passed since a person last spoke."""
        signs = [entry for entry in self.entries if isinstance(entry, e.Decision | e.Silence | e.Parked)]
        return bool(signs) and not isinstance(signs[-1], e.Decision)

    def failures(self, seat: SeatKey, task: Task) -> list[e.Unusable]:
        return [entry for entry in self.current(e.Unusable) if (entry.seat, entry.task) == (seat, task)]

    def has_done(self, seat: SeatKey, task: Task) -> bool:
        """Whether it has answered since the last milestone, or is not to be asked again."""
        failures = self.failures(seat, task)
        if len(failures) >= MOST_ATTEMPTS or not all(failure.answered for failure in failures):
            return True
        kinds: dict[Task, type[e.Reply]] = {"scores": e.Scores, "clarification": e.Clarification}
        return any(reply.seat == seat for reply in self.current(kinds.get(task, e.Statement)))
