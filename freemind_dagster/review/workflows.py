"""The sequences of actions that a reviewer repeats, and which of them the latest actions are starting."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

SHORTEST, LONGEST = 3, 8
_START = 2  # one action alone starts too many things


class Step(NamedTuple):
    """An action, without the tweet that it was made on, so that it can recur and be replayed."""

    kind: Literal["filter", "open", "correct", "export"]
    details: tuple[tuple[str, str], ...] = ()


Steps = tuple[Step, ...]
OPEN = Step("open")
ANY_CORRECTION = Step("correct")
"""It differs from one tweet to the next, so a replay leaves it to the reviewer."""


@dataclass(frozen=True)
class Workflow:
    steps: Steps
    count: int
    starts: int
    """How often its start was made: the first two steps or, of a loop, the first."""

    @property
    def is_loop(self) -> bool:
        return _is_loop(self.steps)

    @property
    def key(self) -> str:
        return hashlib.sha256(repr([tuple(step) for step in self.steps]).encode()).hexdigest()[:16]

    def confidence(self, rejections: int) -> float:
        return float(self.count / self.starts * 0.9 ** (rejections // 3))


class Match(NamedTuple):
    similarity: float
    done: int


def _is_loop(steps: Steps) -> bool:
    """Opening a tweet and correcting it is short, but is done again on tweet after tweet."""
    return tuple(step.kind for step in steps) == ("open", "correct")


def _start(steps: Steps) -> Steps:
    return steps[: 1 if _is_loop(steps) else _START]


def _blurred(steps: Steps) -> Steps:
    """Without what each correction was."""
    return tuple(ANY_CORRECTION if step.kind == "correct" else step for step in steps)


def mine(sittings: Sequence[Steps], min_count: int) -> list[Workflow]:
    """The runs of steps made `min_count` times or more, but for those that a longer or more exact one accounts for."""
    blurred = _count_runs([_blurred(steps) for steps in sittings])
    counts = _count_runs(sittings) | {steps: count for steps, count in blurred.items() if ANY_CORRECTION in steps}
    frequent = {
        steps: count
        for steps, count in counts.items()
        if count >= min_count and (len(steps) >= SHORTEST or _is_loop(steps)) and _can_be_replayed(steps)
    }
    inner = {
        part
        for steps, count in frequent.items()
        for start in range(len(steps))
        for end in range(start + _START, len(steps) + 1)
        for part in (steps[start:end], _blurred(steps[start:end]))
        if part != steps and frequent.get(part) == count
    }
    found = [Workflow(steps, count, counts[_start(steps)]) for steps, count in frequent.items() if steps not in inner]
    return sorted(found, key=lambda workflow: (-workflow.count, -len(workflow.steps)))


def _count_runs(sittings: Sequence[Steps]) -> dict[Steps, int]:
    counts: dict[Steps, int] = defaultdict(int)
    for steps in sittings:
        for start, first in enumerate(steps):
            for end in range(start + 1, min(start + LONGEST, len(steps)) + 1):
                if end > start + 1 and steps[end - 1] == first:  # the routine has begun again
                    break
                counts[steps[start:end]] += 1
    return counts


def _can_be_replayed(steps: Steps) -> bool:
    """A correction needs an open tweet."""
    is_open = False
    for step in steps:
        if step.kind == "correct" and not is_open:
            return False
        is_open = step.kind in ("open", "correct")
    return True


def match(workflow: Workflow, latest: Steps) -> Match:
    """The start of the workflow that is most like the latest actions: the share of steps they have in common."""
    best = Match(0, 0)
    if workflow.is_loop:
        return Match(1, 1) if latest[-1:] == (OPEN,) else best
    if ANY_CORRECTION in workflow.steps:
        latest = _blurred(latest)
    for done in range(_START, len(workflow.steps) + 1):
        start = workflow.steps[:done]
        for length in (done - 1, done, done + 1):  # a step may have been left out, changed or added
            tail = latest[-length:]
            common = sum(block.size for block in SequenceMatcher(None, start, tail).get_matching_blocks())
            # A last step that is still to come must not be counted as made.
            if tail and tail[-1] != start[-1] and tail[-1] in start:
                continue
            best = max(best, Match(common / max(done, len(tail)), done))
    return best
