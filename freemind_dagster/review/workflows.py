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


@dataclass(frozen=True)
class Workflow:
    steps: Steps
    count: int
    starts: int
    """How often its first two steps were made."""

    @property
    def key(self) -> str:
        return hashlib.sha256(repr([tuple(step) for step in self.steps]).encode()).hexdigest()[:16]

    def confidence(self, rejections: int) -> float:
        return float(self.count / self.starts * 0.9 ** (rejections // 3))


class Match(NamedTuple):
    similarity: float
    done: int


def mine(sittings: Sequence[Steps], min_count: int) -> list[Workflow]:
    """The runs of steps made `min_count` times or more, but for those that only occur inside a longer one."""
    counts: dict[Steps, int] = defaultdict(int)
    for steps in sittings:
        for start, first in enumerate(steps):
            for end in range(start + _START, min(start + LONGEST, len(steps)) + 1):
                if steps[end - 1] == first:  # the routine has begun again
                    break
                counts[steps[start:end]] += 1
    frequent = {
        steps: count
        for steps, count in counts.items()
        if count >= min_count and len(steps) >= SHORTEST and _can_be_replayed(steps)
    }
    inner = {
        steps[start:end]
        for steps, count in frequent.items()
        for start in range(len(steps))
        for end in range(start + SHORTEST, len(steps) + 1)
        if end - start < len(steps) and frequent.get(steps[start:end]) == count
    }
    found = [Workflow(steps, count, counts[steps[:_START]]) for steps, count in frequent.items() if steps not in inner]
    return sorted(found, key=lambda workflow: (-workflow.count, -len(workflow.steps)))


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
