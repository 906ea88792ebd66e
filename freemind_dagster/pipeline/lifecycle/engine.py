"""What materialises. The lifecycle is given one, and so knows nothing of Dagster."""

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps.order import STEPS, Step
from freemind_dagster.storage.home import Home


class Engine:
    """Calls the steps one after the other, with no asset check. Publishing still rechecks every invariant."""

    in_parts = False
    """Whether a long run with an LLM may be handed to it a few days at a time."""

    def __init__(self, steps: tuple[Step, ...] = STEPS) -> None:
        self._steps = steps

    def own_assets(self) -> str | None:
        """Names the user's assets that it runs, so that a change to them reaches every day. None if it can't tell."""
        return None

    def materialise(self, run: Run, known: Days, days: Days) -> None:
        """Fill the tables for `days`, which are among the `known` ones and may be none, then publish."""
        for step in self._steps:
            step(run, days)

    def erase_history(self, home: Home) -> None:
        """Take every free text out of Dagster's record of past runs. Raises FreeMindError if that can't be done now."""
        raise FreeMindError("Only `freemind run` and `freemind ui`, as they start, can delete it.")
