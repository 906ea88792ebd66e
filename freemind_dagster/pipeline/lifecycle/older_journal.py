"""A journal that is older than the warehouse, because somebody put an earlier copy back.

What the warehouse holds whole goes back into the journal. The lack of anything else is refused.
"""

import json

from freemind_dagster.agents.declared_llm import paid_as
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import case_actions, forgotten, imports, paid_labels, put_back, reviews, runs
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import declared, journal_traces, meta, staging
from freemind_dagster.storage.warehouse.cases import copies as copied_actions
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES

_FORGOTTEN, _WITHDRAWN = "last_forgotten_at", "withdrawn_imports"


def note(home: Home) -> None:
    """Record what the tables can't show, since it consists in their lacking something."""
    withdrawn = [entry.id for entry in imports.every(home.journal) if entry.withdrawn]
    marks = {
        _FORGOTTEN: forgotten.last_request(home.journal) or None,
        _WITHDRAWN: json.dumps(withdrawn) if withdrawn else None,
    }
    with home.warehouse.read() as db:
        if all(meta.read(db, name) == value for name, value in marks.items()):
            return
    with home.warehouse.write() as db:
        for name, value in marks.items():
            meta.write(db, name, value)


def refuse(home: Home) -> None:
    """The warehouse follows the journal, so a lost journal must not be taken for an empty one."""
    if not home.warehouse.version():
        return
    with home.warehouse.read() as db:
        loaded = {(number, row["sha256"]) for number, row in staging.loaded_imports(db).items()}
        last_forgotten = meta.read(db, _FORGOTTEN) or ""
    if not loaded <= {(entry.id, entry.sha256) for entry in imports.every(home.journal)}:
        lacks, again = "imports that the warehouse holds", "import the later files again"
    elif forgotten.last_request(home.journal) < last_forgotten:
        lacks, again = (
            f"an erasure of {last_forgotten[:10]}, and may hold what was erased",
            "run `freemind forget` again",
        )
    else:
        return
    raise FreeMindError(
        f"The journal {home.journal.path} lacks {lacks}: it was deleted, or replaced by an older one. Nothing was "
        f"changed. Put the newer one back. To give up all that came after this one, move {home.warehouse.path} out of "
        f"the home, run `freemind rebuild`, and {again}."
    )


def repair(home: Home, say: Say) -> None:
    """Needs the home's lock. The runs go back last, since their lack is what calls for the rest."""
    if forgotten.erasure_is_pending(home.journal):  # the journal loses reviews before the warehouse does
        return
    with home.warehouse.read() as db:
        withdrawn = set(json.loads(meta.read(db, _WITHDRAWN) or "[]"))
        withdrawn &= {entry.id for entry in imports.active(home.journal)}
        copied, decided = journal_traces.decisions(db), reviews.since(home.journal, 0)
        lost_runs = journal_traces.runs_besides(db, {run.dagster_run_id for run in runs.every(home.journal)})
        numbered = {(row["review_id"], *put_back.identity(row)) for row in decided}
        has_reviews = all((row["review_id"], *put_back.identity(row)) in numbered for row in copied)
        has_actions = copied_actions.last_copied(db) <= case_actions.last_id(home.journal)
        if has_reviews and has_actions and not withdrawn and not lost_runs:
            return
        labels = _put_paid_labels_back(home, db) + _put_declared_labels_back(home, db)
        actions = case_actions.put_back(home.journal, copied_actions.every(db))
    for number in withdrawn:
        imports.withdraw(home.journal, number)
    decisions = put_back.decisions(home.journal, copied)
    with home.warehouse.write() as db:
        journal_traces.drop_copies(db)
    for run in lost_runs:
        runs.add(home.journal, run)
    given = {"review": decisions, "paid label": labels, "case action": actions, "withdrawal": len(withdrawn)}
    say(
        f"Warning: {home.journal.path} is older than the warehouse, which gave it back "
        f"{', '.join(counted(count, what) for what, count in given.items())}. Later debates, decisions on briefs and "
        "whatever no run had seen are only in the newer journal."
    )


def _put_paid_labels_back(home: Home, db: Db) -> int:
    count = 0
    for label in LABELS:
        for rows in journal_traces.model_labels(db, LABEL_TABLES[label]):
            count += _add_lost(home, label, label, [row for row in rows if row["prompt_version"]])
            paid_labels.supersede(home.journal, label, [row["id"] for row in rows if not row["prompt_version"]])
    return count


def _put_declared_labels_back(home: Home, db: Db) -> int:
    """The journal keeps such a value by its rank."""
    count = 0
    for label in declared.of(db):
        key, ranks = paid_as(label), {value.name: rank for rank, value in enumerate(label.answers)}
        for rows in journal_traces.model_labels(db, declared.table(label)):
            paid = [row | {"rank": ranks.get(row[label.name])} for row in rows if row["prompt_version"] == key]
            count += _add_lost(home, key, "rank", paid)
    return count


def _add_lost(home: Home, key: str, value: str, paid: list[Row]) -> int:
    held, same = paid_labels.current(home.journal, key, [row["id"] for row in paid]), (value, "labeller", "input_hash")
    lost = [row for row in paid if any(held.get(row["id"], {}).get(name) != row[name] for name in same)]
    paid_labels.add(home.journal, key, lost)
    return len(lost)
