"""Labelling with the built-in labeller: whole columns at a time, here, on every core, or on a cluster."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from freemind_dagster.classifier.store import SavedModel
from freemind_dagster.domain.declarations import named
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, Label
from freemind_dagster.domain.machine import CORES
from freemind_dagster.domain.progress import Progress
from freemind_dagster.pipeline.distributed import cores
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage import parsed_rows
from freemind_dagster.storage.journal import paid_labels
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.steps import declared_labels
from freemind_dagster.storage.warehouse.steps import labels as stored

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_TWEETS = 2048
_STORE_EVERY_TWEETS = 120_000
# Fewer are labelled before other processes would have started.
_WORTH_SPREADING = 15_000


def label(run: Run, model: SavedModel, file: Path, needs: tuple[Label, ...], count: int, progress: Progress) -> None:
    """Answer and store the `count` questions of `file` that have these needs."""
    # Reading a tweet is most of the work, so A5 answers while A1 to A4 have it open. Its own step stores that.
    # So do the declared labels.
    first = needs == FIRST_LABELS
    declared = _early_names(run) if first else []
    answered = _answer(run, model.content(), declared, _questions(file, needs), LABELS if first else needs, count)
    _in_batches(answered, lambda answers: _store(run, answers, needs), progress)


def label_declared(run: Run, file: Path, needs: tuple[str, ...], count: int, progress: Progress) -> None:
    """The same for declared labels, when they could not be answered beside A1 to A4."""

    def store(answers: "pa.Table") -> None:
        with run.home.warehouse.write() as db:
            for name in needs:
                label = named(run.declarations, name)
                declared_labels.store_columns(db, label, answers, run.learners[name].name, run.run_id)

    _in_batches(_answer(run, b"", needs, _questions(file, needs), (), count), store, progress)


def _in_batches(
    answered: Generator["pa.RecordBatch", None, None], store: Callable[["pa.Table"], None], progress: Progress
) -> None:
    import pyarrow as pa

    waiting: list[pa.RecordBatch] = []
    try:
        with closing(answered):
            for answers in answered:
                waiting.append(answers)
                progress.advance(len(answers))
                if sum(map(len, waiting)) >= _STORE_EVERY_TWEETS:
                    full, waiting = waiting, []
                    store(pa.Table.from_batches(full))
    finally:
        if waiting:
            store(pa.Table.from_batches(waiting))


def store_early_scores(run: Run, db: Db) -> int:
    """Store what A5 answered during the step of A1 to A4, and count it."""
    import pyarrow.parquet as pq

    count = 0
    for path in _early_files(run):
        with path.open("rb") as file:
            answers = pq.read_table(file)
        _store_label(run, db, "score_gravite", answers, early=True)
        path.unlink()
        count += len(answers)
    return count


def early_declared(run: Run) -> list[Path]:
    """The files of what the declared labels answered during the step of A1 to A4."""
    return sorted(run.home.scratch.glob(f"declared-{run.dagster_run_id}-*.parquet"))


def _early_names(run: Run) -> list[str]:
    return [label.name for label in run.declarations if label.by == "local"]


def _questions(file: Path, needs: tuple[str, ...]) -> Iterator["pa.RecordBatch"]:
    import pyarrow.compute as pc

    from freemind_dagster.agents.local_batches import READS

    for batch in parsed_rows.read_batches(file, _BATCH_TWEETS):
        wanted = pc.equal(pc.binary_join(batch["needs"], " "), " ".join(needs))
        if len(kept := batch.select([name for name in READS if name in batch.schema.names]).filter(wanted)):
            yield kept


def _answer(
    run: Run,
    five: bytes,
    declared: Sequence[str],
    batches: Iterator["pa.RecordBatch"],
    labels: tuple[Label, ...],
    count: int,
) -> Generator["pa.RecordBatch", None, None]:
    from freemind_dagster.agents.local_batches import Weights, label_batch

    work = partial(label_batch, labels=labels, brand=run.settings.branding)
    weights = Weights(five, tuple((name, run.learners[name].content) for name in declared))
    # With an LLM the cluster is there to ask it, and a run that has nothing to ask must not need it.
    if run.settings.dask_address and run.settings.backend == "local":
        from freemind_dagster.pipeline.distributed import cluster

        return cluster.spread(run.settings, work, weights, batches)
    if CORES > 1 and count >= _WORTH_SPREADING:
        return cores.spread(partial(work, weights), batches)
    return (work(weights, batch) for batch in batches)


def _store(run: Run, answers: "pa.Table", needs: tuple[Label, ...]) -> None:
    import pyarrow.parquet as pq

    with run.home.warehouse.write() as db:
        for label in needs:
            _store_label(run, db, label, answers)
    if needs == FIRST_LABELS:
        others = [f"{label}_{column}" for label in needs for column in ("confidence", "probabilities")]
        declared = [column for name in _early_names(run) for column in (name, f"{name}_confidence")]
        with (run.home.scratch / f"early-{len(_early_files(run)):06}.parquet").open("wb") as file:
            pq.write_table(answers.drop_columns([*others, *declared]), file)
        if declared:
            name = f"declared-{run.dagster_run_id}-{len(early_declared(run)):06}.parquet"
            with (run.home.scratch / name).open("wb") as file:
                pq.write_table(answers.select(["id", "day", "input_hash", *declared]), file)


def _store_label(run: Run, db: Db, label: Label, answers: "pa.Table", *, early: bool = False) -> None:
    run.tally["answers"] += len(answers)
    if paid_labels.any_paid(run.home.journal):
        paid_labels.supersede(run.home.journal, label, answers["id"].to_pylist())
    stored.store_columns(db, label, answers, run.labeller.name, run.run_id, early=early)


def _early_files(run: Run) -> list[Path]:
    return sorted(run.home.scratch.glob("early-*.parquet"))
