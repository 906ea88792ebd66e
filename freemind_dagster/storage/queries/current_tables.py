"""The tables as people expect them: `tweets_enriched` shows a decision before any run has copied it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date

from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import brief_records, case_actions, reviews
from freemind_dagster.storage.queries import briefs, published_tables
from freemind_dagster.storage.warehouse import declared, journal_copies, migrations, refilling
from freemind_dagster.storage.warehouse.cases import copies
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.database import WarehouseBusy
from freemind_dagster.storage.warehouse.steps import declared_labels
from freemind_dagster.storage.warehouse.steps.labels import joined
from freemind_dagster.storage.warehouse.steps.tweets_enriched import MACHINE_CONFIDENCE, REVIEW_TRACE
from freemind_dagster.storage.warehouse.tables import ENRICHED, INCIDENTS, REVIEWS

_SECONDS_TO_WAIT = 2
_DECIDED = (*LABELS, "checker_status", "a2a_trace", "confidence", "label_source")

_STANDING = f"""
SELECT r.id, {", ".join(f"r.{label}" for label in LABELS)}, 'ok' AS checker_status,
       json_merge_patch(k.a2a_trace, {REVIEW_TRACE}) AS a2a_trace, 1::DOUBLE AS confidence, r.label_source
FROM latest_reviews r JOIN checked_labels k ON k.id = r.id WHERE r.utile IS NOT NULL
"""
_TAKEN_BACK = f"""
SELECT t.id, {", ".join(f"t.{label}" for label in LABELS)}, t.checker_status, t.a2a_trace,
       {MACHINE_CONFIDENCE}, l_utile.label_source
FROM latest_reviews r JOIN checked_labels t ON t.id = r.id {joined(LABELS)} WHERE r.utile IS NULL
"""


@contextmanager
def read(home: Home) -> Iterator[Db]:
    """The warehouse or, while a long step holds it or it is being filled again, the published file.

    Newer decisions are laid over `tweets_enriched` by a temporary view of that name, which `Db.batches` doesn't see.
    """
    with ExitStack() as stack:
        if db := _warehouse(home, stack):
            # A run copies decisions first, and applies them many steps later.
            steps = [ENRICHED.name, INCIDENTS.name]
            behind = db.value("SELECT EXISTS (FROM pending_steps WHERE list_contains($steps, step))", steps=steps)
        else:
            db, behind = stack.enter_context(published_tables.published(home)), True
        if _load_latest(db, home, after=0 if behind else journal_copies.last_copied(db)):
            _overlay(db)
        yield db


def has_tweets(home: Home) -> bool:
    if not home.warehouse.exists() and not home.published.exists():
        return False
    with ExitStack() as stack:
        db = _warehouse(home, stack) or stack.enter_context(published_tables.published(home))
        return bool(db.value("SELECT EXISTS (FROM tweets_enriched)"))


def version(home: Home) -> str:
    """Changes when a run has written or published tables, but not with a decision."""
    return " ".join(
        f"{file}:{file.stat().st_mtime_ns}" for file in (home.warehouse.path, home.published) if file.exists()
    )


def unpublished_days(home: Home) -> list[date]:
    """The days of the tweets, briefs and cases whose last decision `freemind.duckdb` doesn't show."""
    if not home.published.exists():
        return []
    with published_tables.published(home) as db:
        _load_latest(db, home, after=0)
        # A decision that was undone at once changes no label, but `reviews` lacks it, and its day would stay changed.
        days = db.column(
            """SELECT DISTINCT day FROM tweets_enriched e JOIN latest_reviews r USING (id)
               WHERE r.review_id > $copied OR (a2a_trace ->> '$.review.decided_at')::TIMESTAMPTZ
                     IS DISTINCT FROM if(r.utile IS NULL, NULL, r.decided_at)""",
            copied=journal_copies.last_copied(db),
        )
        days += copies.days_of(db, case_actions.since(home.journal, copies.last_copied(db)))
        return sorted({*days, *briefs.out_of_date(db, brief_records.records(home.journal))})


def overlaid_days(db: Db) -> list[date]:
    """The days on which `read` shows decisions that the other tables may not reflect yet."""
    if not db.value("SELECT EXISTS (FROM duckdb_tables() WHERE temporary AND table_name = 'decided')"):
        return []
    return db.column("SELECT DISTINCT day FROM tweets_enriched SEMI JOIN decided USING (id)")


def _warehouse(home: Home, stack: ExitStack) -> Db | None:
    if not home.warehouse.exists():
        return None
    has_fallback = home.published.exists()
    warehouse = replace(home.warehouse, patience=_SECONDS_TO_WAIT) if has_fallback else home.warehouse
    try:
        db = stack.enter_context(warehouse.read())
    except WarehouseBusy:
        if has_fallback:
            return None
        raise
    if has_fallback and refilling.is_under_way(db):
        return None
    refilling.refuse(db)
    migrations.read_as_current(db)
    return db


def _load_latest(db: Db, home: Home, after: int) -> bool:
    latest = {row["id"]: row for row in reviews.since(home.journal, after)}
    table = replace(REVIEWS, name="latest_reviews")
    db.execute(table.ddl.replace("CREATE", "CREATE TEMP", 1))
    if latest:
        db.insert(table, list(latest.values()))
    return bool(latest)


def _overlay(db: Db) -> None:
    db.execute(f"CREATE TEMP TABLE decided AS {_STANDING}")
    if db.value("SELECT EXISTS (FROM latest_reviews WHERE utile IS NULL)"):
        db.execute(f"INSERT INTO decided {_TAKEN_BACK}")
    labels = declared.of(db)
    judged = "(SELECT id, d.utile, r.declared FROM decided d JOIN latest_reviews r USING (id))"
    final = declared_labels.final(labels, judged, lambda table: table.name)
    db.execute(f"CREATE OR REPLACE TEMP TABLE decided AS FROM decided JOIN ({final}) USING (id)")
    names = (*_DECIDED, *(column.name for label in labels for column in declared.columns(label)))
    columns = ", ".join(f"if(d.id IS NULL, e.{name}, d.{name}) AS {name}" for name in names)
    db.execute(
        f"""CREATE OR REPLACE TEMP VIEW tweets_enriched AS SELECT e.* REPLACE ({columns})
            FROM ({migrations.as_declared(db, ENRICHED)}) e LEFT JOIN decided d ON d.id = e.id"""
    )
