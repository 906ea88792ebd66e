"""The whole flow as plain calls, without Dagster or its asset checks. Publishing still rechecks every invariant."""

from collections.abc import Callable

from freemind_dagster.pipeline import briefing, checking, labelling, publishing, steps
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.db import Days

_Step = Callable[[Run, Days], None]

_BEFORE_LABELS: tuple[_Step, ...] = (steps.load_raw, steps.dedupe, steps.describe, steps.build_context)
_LABELS: tuple[_Step, ...] = (labelling.ask_first_agents, labelling.score_gravity)
_AFTER_LABELS: tuple[_Step, ...] = (checking.check_labels, steps.enrich)


def materialise(run: Run, days: Days, *, label: bool = True) -> None:
    """Without `label`, the stored labels are published as they are, the days stay changed, and no server is called."""
    with run.recorded():
        for step in (*_BEFORE_LABELS, *(_LABELS if label else ()), *_AFTER_LABELS):
            step(run, days)
        briefing.find_incidents(run, days, offline=not label)
        briefing.write_briefs(run, days, offline=not label)
        publishing.publish(run)
