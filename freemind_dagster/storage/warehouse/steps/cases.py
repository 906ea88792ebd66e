"""Filling `cases`, with `case_tweets` and `case_actions`, from which it is made."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from freemind_dagster.domain.cases import QUEUED, WORD_LISTS
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import WordList
from freemind_dagster.settings import Settings
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.cases import copies, grouping, priority, signs
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.reading import word_lists
from freemind_dagster.storage.warehouse.schema import literals
from freemind_dagster.storage.warehouse.tables import CASE_ACTIONS, CASE_TWEETS

# The cases that time alone has changed: they lapse, or their wait has passed a threshold.
_AGED = f"""status IN ({literals(QUEUED)})
    AND ((acted_at IS NULL AND {grouping.IS_OLD}) OR priority <> harm + {priority.WAIT_POINTS})"""


def newest_tweet(db: Db) -> datetime:
    """What cases take for the present, since an export arrives after the fact."""
    newest: datetime | None = db.value("SELECT max(created_at) FROM tweets_enriched WHERE created_at <= now()")
    return newest or datetime.fromtimestamp(0, UTC)


def grouping_parameters(db: Db, settings: Settings) -> dict[str, Any]:
    return {"case_days": settings.case_days, "lapse_days": settings.case_lapse_days, "newest": newest_tweet(db)}


def fill(db: Db, days: Days, actions: Sequence[Row], settings: Settings, lists: Mapping[str, WordList]) -> int:
    """Group again the customers whom these days, these new actions or the time concern. Returns how many they are."""
    copied, given = copies.last_copied(db), grouping_parameters(db, settings)
    db.insert(CASE_ACTIONS, actions)
    of_days = f"SELECT customer FROM case_tweets WHERE {ON_DAYS}"
    db.execute(f"CREATE OR REPLACE TEMP TABLE were_there AS {of_days}", days=days)
    patterns = word_lists.parameters({name: lists[name] for name in WORD_LISTS})
    db.replace_days(CASE_TWEETS, signs.CASE_TWEETS, days=days, **patterns)
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE affected AS
            FROM were_there UNION {of_days} UNION {grouping.merged_customers(CASE_ACTIONS.name)}
            UNION SELECT customer FROM case_tweets WHERE id IN (SELECT id FROM case_actions WHERE event_id > $copied)
            UNION SELECT customer FROM cases WHERE {_AGED}""",
        days=days,
        copied=copied,
        newest=given["newest"],
        lapse_days=given["lapse_days"],
    )
    if not db.value("SELECT EXISTS (FROM cases)"):  # an erasure empties the table
        db.execute("INSERT INTO affected SELECT customer FROM case_tweets EXCEPT FROM affected")
    db.execute("DELETE FROM cases WHERE customer IN (FROM affected)")
    select = grouping.cases_of("affected", CASE_ACTIONS.name)
    db.execute(f"INSERT INTO cases BY NAME {select} ORDER BY opened_at, case_id", **given)
    return int(db.value("SELECT count(*) FROM affected"))
