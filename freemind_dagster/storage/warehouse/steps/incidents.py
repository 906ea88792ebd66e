"""Filling `incident_signs` and `incidents`."""

from collections.abc import Sequence

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import WordList
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.reading import places, word_lists
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY
from freemind_dagster.storage.warehouse.tables import INCIDENTS, SIGNS

_NO_NEW_FAULT = (
    r"(est|sont|été|désormais|services?) (\pL+ )?(r[ée]tabli|r[ée]solu|termin[ée]|clos)(e?s?)\PL|retour [àa] la normale"
    r"|fin d(e l.|.)incident|(maintenance|travaux|intervention) (\pL+ )?(programm|planifi|pr[ée]vu)"
)
_COUNT_OF_REPORTS = r"\d (\pL+ )?(ont (signal|remont|d[ée]clar)[ée]|signalements)"


def read_signs(db: Db, days: Days, notice: WordList) -> None:
    """A notice is an incident account's own word of a new fault. Any other announcement is an update."""
    db.replace_days(
        SIGNS,
        f"""WITH tweets AS NOT MATERIALIZED (
                SELECT id, day, created_at, {HANDLE_KEY} AS author, author_kind, type_probleme, in_reply_to,
                       {READABLE} AS full_text,
                       retweeted_status IS NOT NULL OR starts_with(full_text, 'RT @') AS is_copy
                FROM tweets_enriched WHERE {ON_DAYS}
            ),
            announcements AS (
                SELECT *, if(author_kind = 'incident' AND in_reply_to IS NULL AND NOT is_copy
                             AND NOT regexp_matches(searched, $no_new_fault), 'notice', 'update') AS sign
                FROM (SELECT *, {word_lists.SEARCHED} AS searched FROM tweets
                      WHERE author_kind <> 'customer' AND NOT starts_with(full_text, '@')
                        AND (author_kind = 'incident' OR in_reply_to IS NULL))
                WHERE {word_lists.has_words("notice")}
            ),
            customers AS (
                SELECT *, CASE WHEN in_reply_to IS NULL AND NOT is_copy AND regexp_matches(full_text, $count, 'i')
                               THEN 'tracker' WHEN type_probleme = 'panne' THEN 'report' ELSE 'mention' END AS sign
                FROM tweets WHERE author_kind = 'customer'
            ),
            signs AS MATERIALIZED (
                SELECT id, day, created_at, author, sign, {places.named("full_text")} AS places
                FROM (FROM announcements UNION ALL BY NAME FROM customers)
            )
            FROM signs WHERE places <> [] OR sign NOT IN ('report', 'mention')""",
        days=days,
        no_new_fault=_NO_NEW_FAULT,
        count=_COUNT_OF_REPORTS,
        **word_lists.parameters({"notice": notice}),
    )


def replace(db: Db, kept: Sequence[str], new: Sequence[Row]) -> None:
    db.execute(
        "DELETE FROM incidents WHERE coalesce(leads_hash, '') NOT IN (SELECT unnest($kept::VARCHAR[]))", kept=kept
    )
    if new:
        # The table stays in order of time, whatever the order of imports. A new day moves few rows, or none.
        first = min(row["started_at"] for row in new)
        later = db.arrow("FROM incidents WHERE started_at >= $first", first=first).to_pylist()
        db.execute("DELETE FROM incidents WHERE started_at >= $first", first=first)
        db.insert(
            INCIDENTS, sorted([*later, *new], key=lambda row: (row["started_at"].timestamp(), row["incident_id"]))
        )
