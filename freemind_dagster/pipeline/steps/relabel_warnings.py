"""What a user must know before `--relabel` sends their tweets to an LLM."""

from collections.abc import Iterable

from freemind_dagster.agents.interface import Upgraded
from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.progress import counted
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.journal import checked_models


def warn(run: Run, questions: Iterable[Question]) -> None:
    """Once a run, before its first request."""
    labeller = run.labeller
    if not run.relabel or not isinstance(labeller, Upgraded) or run.tally["relabel_warnings"]:
        return
    run.tally["relabel_warnings"] = 1
    if not checked_models.holds(run.home.journal, run.settings.backend, run.labeller.model):
        run.say(
            f"Warning: {run.labeller.model} was never checked here, and a small model may label worse than the "
            "built-in labeller. `freemind doctor --quality`, with the same settings, scores them both."
        )
    if answered := labeller.answered_before(questions):
        run.say(
            f"Warning: {run.labeller.model} has already answered for {counted(answered, 'tweet')}, and --relabel asks "
            f"again only because the upgrade changed the prompts. To keep those answers, pass --prompts {EARLIER}"
        )
