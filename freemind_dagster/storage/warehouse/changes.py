"""Which days have changed, and which steps each still needs. Only publishing clears a day."""

from collections.abc import Collection
from datetime import date

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flow import PUBLISHED, Flow, ancestors, descendants, with_labels
from freemind_dagster.storage.warehouse import declared, meta, refilling
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.tables import CHECKED

# Every imported tweet once, whether or not its day has been materialised yet.
KNOWN_TWEETS = "(SELECT * FROM (FROM raw_tweets UNION ALL FROM staged_tweets) WHERE NOT is_duplicate)"
UNFINISHED_DAYS = f"(SELECT day FROM pending_steps WHERE step <> '{PUBLISHED}')"
_UNREPORTED = "unreported_days"


def known_days(db: Db) -> list[date]:
    return db.column("SELECT day FROM raw_tweets UNION SELECT day FROM staged_tweets ORDER BY day")


def days_of(db: Db, ids: Collection[str]) -> list[date]:
    """Those of these tweets, and of their duplicates."""
    import pyarrow as pa

    rows = "(FROM raw_tweets UNION ALL FROM staged_tweets)"
    with db.given("wanted", pa.table({"id": pa.array(list(ids), pa.string())})):
        return db.column(f"SELECT DISTINCT day FROM {rows} WHERE id IN (FROM wanted) ORDER BY day")


def changed_days(db: Db) -> list[date]:
    return db.column("SELECT DISTINCT day FROM pending_steps ORDER BY day")


def pending_days(db: Db, step: str) -> list[date]:
    return db.column("SELECT day FROM pending_steps WHERE step = $step ORDER BY day", step=step)


def mark_changed(db: Db, days: Days) -> None:
    _add(db, days, set(_flow(db)))


def mark_reviewed(db: Db, days: Days) -> None:
    """A decision changes nothing of what the machine has said."""
    _add(db, days, set(_flow(db)) - {CHECKED.name, *ancestors(CHECKED.name)})


def are_checked(db: Db, days: Days) -> bool:
    """Whether the checker, and so each step before it, is done with these days."""
    return set(pending_days(db, CHECKED.name)).isdisjoint(days)


def step_started(db: Db, step: str, days: Days) -> None:
    """What follows a step must run again after it, even if the step was started by hand on an unchanged day."""
    _add(db, days, {step, *descendants(step, _flow(db))})


def step_done(db: Db, step: str, days: Days) -> None:
    """A step that ran ahead of its inputs stays pending."""
    db.execute(
        f"""DELETE FROM pending_steps WHERE step = $step AND day {IN_DAYS}
            AND day NOT IN (SELECT day FROM pending_steps WHERE list_contains($earlier::VARCHAR[], step))""",
        step=step,
        days=days,
        earlier=sorted(ancestors(step, _flow(db))),
    )


def mark_unpublished(db: Db) -> None:
    """For a change that belongs to no day, such as a file whose rows were all rejected."""
    meta.write(db, "unpublished", "true")


def is_unpublished(db: Db) -> bool:
    return meta.read(db, "unpublished") is not None


def missing_inputs(db: Db, step: str, days: Days) -> dict[str, list[date]]:
    """The steps that this one reads and that some of these days still wait for, with those days."""
    rows = db.rows(
        f"""SELECT step, list(day ORDER BY day) AS days FROM pending_steps
            WHERE list_contains($inputs::VARCHAR[], step) AND day {IN_DAYS} GROUP BY step ORDER BY step""",
        inputs=list(_flow(db)[step]),
        days=days,
    )
    return {row["step"]: row["days"] for row in rows}


def unreported_days(db: Db) -> frozenset[date]:
    """The days published outside Dagster since it was last told."""
    return frozenset(map(date.fromisoformat, (meta.read(db, _UNREPORTED) or "").split()))


def mark_reported(db: Db) -> None:
    meta.write(db, _UNREPORTED, None)


def mark_published(db: Db, *, by_dagster: bool) -> None:
    if not by_dagster:
        days = {*db.column(f"SELECT day FROM pending_steps WHERE day NOT IN {UNFINISHED_DAYS}"), *unreported_days(db)}
        meta.write(db, _UNREPORTED, " ".join(map(date.isoformat, sorted(days))))
    db.execute(f"DELETE FROM pending_steps WHERE day NOT IN {UNFINISHED_DAYS}")
    meta.write(db, "unpublished", None)
    refilling.end(db)


def _flow(db: Db) -> Flow:
    return with_labels(declared.of(db))


def _add(db: Db, days: Days, steps: set[str]) -> None:
    db.execute(
        """INSERT INTO pending_steps
           SELECT day, step FROM unnest($days::DATE[]) d(day), unnest($steps::VARCHAR[]) s(step)
           EXCEPT FROM pending_steps""",
        days=days,
        steps=sorted(steps),
    )
