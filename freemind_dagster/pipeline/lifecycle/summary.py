"""What a run has done, from its tally and the tables."""

from collections.abc import Sequence
from typing import get_args

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import DANGER_FLAGS
from freemind_dagster.domain.results import Summary
from freemind_dagster.domain.trace import Status
from freemind_dagster.pipeline.lifecycle.intake import audience
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.queries import alerts, copies, counts, samples
from freemind_dagster.storage.warehouse import changes, staging
from freemind_dagster.storage.warehouse.steps import labels


def summarise(run: Run, imported: Sequence[Import], days: Days = ()) -> Summary:
    with run.home.warehouse.read() as db:
        loaded = staging.loaded_imports(db)
        statuses = counts.status_counts(db)
        left_alone, stale = labels.left_alone(db, run.labeller.name)
        waiting = len(changes.changed_days(db))
        differing = [found for entry in imported if (found := copies.differing(db, entry.id))]
        flagged = alerts.dangers_on(db, days)
        accounts, new = run.settings.accounts, [entry.id for entry in imported]
        texts = samples.imported_texts(db, accounts, new, audience.SAMPLE) if new else []
    for warning in audience.warnings(texts, run.settings.branding):
        run.say(f"Warning: {warning}")
    clean, duplicates, rejected = (
        sum(loaded[entry.id][column] for entry in imported) for column in ("tweets", "duplicates", "rejected")
    )
    return Summary(
        rows_read=clean + rejected,
        duplicates=duplicates,
        rejected=rejected,
        days=run.tally["days"],
        labelled=run.tally["labelled"],
        labelled_by_rule=run.tally["labelled_by_rule"],
        restored=run.tally["restored_utile"],
        model=run.labeller.model,
        usage=dict(run.labeller.usage()),
        left_alone=left_alone,
        stale=stale,
        waiting_days=waiting,
        statuses={status: statuses.get(status, 0) for status in get_args(Status)},
        published=run.published,
        results=run.home.published if run.home.published.exists() else None,
        differing_copies=differing,
        safety_flags={f: ids for f in DANGER_FLAGS if (ids := [row["id"] for row in flagged if f in row["flags"]])},
    )
