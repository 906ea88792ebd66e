"""A warehouse that was emptied or lost holds only some of the tweets until it is published again."""

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import Db

_NAME = "refilling"


def begin(db: Db) -> None:
    meta.write(db, _NAME, "true")


def end(db: Db) -> None:
    meta.write(db, _NAME, None)


def is_under_way(db: Db) -> bool:
    return meta.read(db, _NAME) is not None


def refuse(db: Db) -> None:
    if is_under_way(db):
        raise FreeMindError(
            "The tables are being filled again, after a withdrawal, a restore or the loss of the warehouse, and "
            "that is unfinished. `freemind run`, with no --from or --to, finishes it."
        )


def refuse_days_left_out(db: Db) -> None:
    """A run on a few days would publish those alone, in the place of all."""
    if is_under_way(db) and db.value("SELECT EXISTS (FROM staged_tweets)"):
        refuse(db)
