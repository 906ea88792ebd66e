"""Making the remaining steps of an accepted workflow, one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.review.suggestions import Ending, Offer, Suggestions
from freemind_dagster.review.workflows import OPEN, Step, Steps


@dataclass
class Replay:
    suggestions: Suggestions
    offer: Offer
    made: int = 0
    state: Literal["running", "asking"] | Ending = "running"
    failure: str | None = None
    rounds: int = 0
    """The tweets that a loop has been through."""

    @property
    def steps(self) -> Steps:
        return self.offer.workflow.steps if self.rounds else self.offer.remaining

    @property
    def is_over(self) -> bool:
        return self.state not in ("running", "asking")

    def advance(self, make: Callable[[Step], None], *, confirmed: bool = False) -> None:
        """Make the next step. One that changes a label waits until it is `confirmed`."""
        if self.is_over:
            return
        step = self.steps[self.made]
        if step.kind == "correct" and not confirmed:
            self.state = "asking"
            return
        try:
            make(step)
        except FreeMindError as error:
            self.failure = str(error)
            self._end("completed" if self.rounds and step == OPEN else "failed")  # a loop ends with its list
            return
        self.move_on()

    def move_on(self) -> None:
        """The current step is made, or the reviewer has dealt with it."""
        self.made += 1
        self.state = "running"
        if self.made < len(self.steps):
            return
        if self.offer.workflow.is_loop:
            self.made, self.rounds = 0, self.rounds + 1
        else:
            self._end("completed")

    def stop(self) -> None:
        if not self.is_over:
            self._end("stopped")

    def _end(self, ending: Ending) -> None:
        self.state = ending
        self.suggestions.end_replay(self.offer, ending)
