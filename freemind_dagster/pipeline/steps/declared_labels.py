"""The step of the declared labels: `service`, `motif` and the team's own."""

from collections.abc import Collection

from freemind_dagster.agents.declared_llm import AsksDeclared
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.progress import Progress, counted
from freemind_dagster.pipeline.run import Run
from freemind_dagster.pipeline.steps import built_in_labels, paid_declared_labels
from freemind_dagster.storage.warehouse import changes
from freemind_dagster.storage.warehouse.steps import declared_labels as stored


def label_declared(run: Run, days: Days, but: Collection[str] = ()) -> None:
    """Fill the table of each of the home's declared labels, but for the steps named."""
    labels = [label for label in run.declarations if label.step not in but]
    if not labels or not days:
        return
    run.say(f"{', '.join(label.step for label in labels)}: {counted(len(days), 'day')}")
    llm = run.labeller if isinstance(run.labeller, AsksDeclared) and not run.offline else None
    asked = [label for label in labels if llm and label.by == "llm"]
    free = [label for label in labels if label not in asked]
    learners, early = run.learners, built_in_labels.early_declared(run)
    files = run.home.scratch / "declared-free.parquet", run.home.scratch / "declared-asked.parquet"
    with run.home.warehouse.write() as db:
        stored.list_tweets(db, days)
        for label in labels:
            changes.step_started(db, label.step, days)
            paying = llm.declared_by if llm and label in asked else None
            labeller = paying or learners[label.name].name
            other_than = labeller if run.relabel else None
            stored.drop_outdated(db, label, days, llm_at_hand=bool(paying), other_than=other_than)
            stored.give_defaults(db, label, days, run.run_id)
            if label.by == "llm":
                paid_declared_labels.restore(run, db, label, days, paying)
            elif early:
                stored.store_early(db, label, days, early, labeller, run.run_id)
        free_groups = stored.export_questions(db, files[0], free, days, reads_refs=False)
        asked_groups = stored.export_questions(db, files[1], asked, days, reads_refs=True)
    progress = Progress(run.say, "Declared labels", sum(free_groups.values()) + sum(asked_groups.values()))
    for needs, count in free_groups.items():
        built_in_labels.label_declared(run, files[0], needs, count, progress)
    for needs in asked_groups:
        assert llm
        paid_declared_labels.ask(run, llm, files[1], [label for label in asked if label.name in needs], progress)
    answered = {name for needs in free_groups for name in needs}
    for label in free:
        if (label.name in answered or (early and label.by == "local")) and (warning := learners[label.name].warning):
            run.say(f"Warning: {warning}")
    with run.home.warehouse.write() as db:
        for label in labels:
            changes.step_done(db, label.step, days)
