"""A run's own steps with no model server, to learn what it would cost. They write, so the home must be a copy."""

import time

from freemind_dagster.agents.estimate import Estimate, dry_run_of
from freemind_dagster.pipeline import labelling, steps
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage import changes


def rehearse(run: Run) -> Estimate:
    dry = dry_run_of(run.labeller)
    run.labeller, run.say = dry or run.labeller, lambda _: None
    with run.home.warehouse.read() as db:
        days = run.window.select(changes.known_days(db) if run.relabel else changes.changed_days(db))
    started = time.monotonic()
    if days:
        for step in (
            steps.load_raw,
            steps.dedupe,
            steps.build_context,
            labelling.ask_first_agents,
            labelling.score_gravity,
        ):
            step(run, days)
    return dry.estimate() if dry else Estimate(seconds=time.monotonic() - started)
