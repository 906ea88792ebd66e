"""Cases as people expect them: with the actions that no run has copied yet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal, get_args

from freemind_dagster.domain.cases import LAPSED, QUEUED, URGENT
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import case_actions
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import migrations
from freemind_dagster.storage.warehouse.cases import copies, grouping
from freemind_dagster.storage.warehouse.connection import ON_DAYS, Db
from freemind_dagster.storage.warehouse.schema import literals
from freemind_dagster.storage.warehouse.steps import cases as stored
from freemind_dagster.storage.warehouse.tables import CASE_ACTIONS

View = Literal["queue", "mine", "unowned", "late", "missed", "resolved", "all"]
VIEWS: tuple[View, ...] = get_args(View)

_QUEUED = f"status IN ({literals(QUEUED)})"
_VIEWS: dict[View, str] = {
    "queue": _QUEUED,
    "mine": f"{_QUEUED} AND mine",
    "unowned": f"{_QUEUED} AND owner IS NULL",
    "late": "late",
    "missed": f"status = '{LAPSED}' AND first_reply_at IS NULL",
    "resolved": "status = 'resolu'",
    "all": "true",
}
_BY_PRIORITY = "priority DESC, status = 'ouvert' DESC, waiting_since, case_id"
_ORDERS: dict[View, str] = {"resolved": "acted_at DESC NULLS LAST, last_tweet_at DESC, case_id"}
_LIVE = timedelta(days=2)
_THREAD_SIZE = 60


@dataclass(frozen=True)
class Desk:
    """The cases at one moment, for one person."""

    db: Db
    person: str
    now: datetime
    """What lateness is judged by: the clock while tweets keep coming, and the newest tweet in an archive."""
    seen: int
    """The last action that these cases show."""

    def listed(
        self,
        view: View = "queue",
        *,
        incident: str | None = None,
        waiting: bool = True,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Row]:
        where, given = _narrowed(incident, waiting)
        return self._rows(f"{_VIEWS[view]} AND {where}", _ORDERS.get(view, _BY_PRIORITY), limit, offset, **given)

    def counts(self, *, incident: str | None = None, waiting: bool = True) -> dict[View, int]:
        where, given = _narrowed(incident, waiting)
        counted = ", ".join(f'count(*) FILTER ({condition}) AS "{view}"' for view, condition in _VIEWS.items())
        (row,) = self.db.rows(f"SELECT {counted} FROM {_CASES} WHERE {where}", **self._given, **given)
        return {view: row[view] for view in VIEWS}

    def late_urgent(self) -> list[Row]:
        return self._rows(f"late AND urgency = '{URGENT}'")

    def find(self, name: str) -> Row | None:
        """By its id, by one of its tweets' ids, or by an id that it had before a late import or a merge."""
        if found := self._rows("case_id = $name", name=name):
            return found[0]
        for naming in (
            "id = $name",
            "id IN (SELECT id FROM current_actions WHERE case_id = $name)",
            f"{grouping.case_named_after('id')} = $name",
        ):
            if tweet := self.db.rows(f"SELECT id, day FROM case_tweets WHERE {naming} LIMIT 1", name=name):
                holds = "day <= $day AND last_tweet_at >= $day AND list_contains(tweet_ids, $id)"
                return next(iter(self._rows(holds, **tweet[0])), None)
        return None

    def others_of(self, case: Row) -> list[Row]:
        """The customer's other cases, newest first."""
        others = "customer = $customer AND case_id <> $id"
        return self._rows(others, "last_tweet_at DESC", 20, customer=case["customer"], id=case["case_id"])

    def history(self, case: Row) -> list[Row]:
        """Oldest first."""
        return self.db.rows(
            """SELECT DISTINCT acted_at, actor, move, status, owner, note FROM current_actions
               WHERE id IN (SELECT unnest($ids::VARCHAR[])) ORDER BY acted_at""",
            ids=case["tweet_ids"],
        )

    def tweets(self, cases: Sequence[Row]) -> dict[str, Row]:
        """The last tweet of each, by case."""
        last = {case["tweet_ids"][-1]: case["case_id"] for case in cases}
        days = [case["last_tweet_at"].date() for case in cases]
        return {last[row["id"]]: row for row in self._enriched(list(last), days)}

    def thread(self, case: Row) -> list[Row]:
        """Its latest tweets, with what they answer and the operator's replies, by time."""
        ids = case["tweet_ids"][-_THREAD_SIZE:]
        days = self.db.column("SELECT day FROM case_tweets WHERE id IN (SELECT unnest($ids::VARCHAR[]))", ids=ids)
        own = self._enriched(ids, days)
        around = self.db.rows(
            """SELECT id, day FROM tweets_enriched WHERE id IN (SELECT unnest($parents::VARCHAR[]))
               UNION ALL SELECT id, day FROM tweets_enriched
               WHERE day >= $first AND author_kind <> 'customer' AND in_reply_to IN (SELECT unnest($ids::VARCHAR[]))""",
            parents=[row["in_reply_to"] for row in own if row["in_reply_to"]],
            first=case["day"],
            ids=ids,
        )
        others = self._enriched([row["id"] for row in around], [row["day"] for row in around])
        return sorted({row["id"]: row for row in (*others, *own)}.values(), key=lambda r: (r["created_at"], r["id"]))

    def incident(self, incident_id: str | None) -> Row | None:
        select = "SELECT * EXCLUDE (tweet_ids) FROM incidents WHERE incident_id = $id"
        return next(iter(self.db.rows(select, id=incident_id)), None) if incident_id else None

    def _enriched(self, ids: Sequence[str], days: Sequence[date]) -> list[Row]:
        select = f"FROM tweets_enriched WHERE {ON_DAYS} AND id IN (SELECT unnest($ids::VARCHAR[]))"
        return self.db.rows(select, ids=ids, days=days) if ids else []

    @property
    def _given(self) -> Row:
        return {"now": self.now, "person": self.person}

    def _rows(
        self, where: str, order: str = _BY_PRIORITY, limit: int | None = None, offset: int = 0, **given: object
    ) -> list[Row]:
        return self.db.rows(
            f"""WITH chosen AS MATERIALIZED (
                    SELECT * EXCLUDE (mine) FROM {_CASES} WHERE {where} ORDER BY {order} LIMIT $limit OFFSET $offset
                ),
                struck AS (
                    SELECT case_id, max(incident_id) AS incident_id
                    FROM (SELECT case_id, unnest(tweet_ids) AS id FROM chosen)
                    JOIN (SELECT incident_id, unnest(tweet_ids) AS id FROM incidents
                          WHERE ended_at >= (SELECT min(opened_at) FROM chosen)) USING (id)
                    GROUP BY case_id
                )
                FROM chosen LEFT JOIN struck USING (case_id) ORDER BY {order}""",
            limit=limit,
            offset=offset,
            **self._given,
            **given,
        )


_CASES = """(SELECT *, status = 'ouvert' AND due_at < $now AS late, lower(owner) = lower($person) AS mine
             FROM current_cases)"""


def _narrowed(incident: str | None, waiting: bool) -> tuple[str, Row]:
    shown = "true" if waiting else "status <> 'en_attente'"
    if incident is None:
        return shown, {}
    struck = """SELECT case_id FROM (SELECT case_id, unnest(tweet_ids) AS id FROM current_cases)
                WHERE id IN (SELECT unnest(tweet_ids) FROM incidents WHERE incident_id = $incident)"""
    return f"{shown} AND case_id IN ({struck})", {"incident": incident}


@contextmanager
def desk(settings: Settings, person: str = "") -> Iterator[Desk]:
    home = Home(settings.home)
    home.require()
    with current_tables.read(home) as db:
        if migrations.version_of(db) < migrations.current_version():
            raise InputError(f"The tables of {home.root} have no cases yet. `freemind run` makes them.")
        copied, given = copies.last_copied(db), stored.grouping_parameters(db, settings)
        newer = case_actions.since(home.journal, copied)
        _overlay(db, newer, given)
        clock = datetime.now(UTC)
        now = clock if clock - given["newest"] < _LIVE else given["newest"]
        yield Desk(db, person, now, newer[-1]["event_id"] if newer else copied)


def _overlay(db: Db, newer: Sequence[Row], given: Row) -> None:
    if not newer:
        db.execute(
            "CREATE TEMP VIEW current_actions AS FROM case_actions; CREATE TEMP VIEW current_cases AS FROM cases"
        )
        return
    table = replace(CASE_ACTIONS, name="newer_actions")
    db.execute(table.ddl.replace("CREATE", "CREATE TEMP", 1))
    db.insert(table, newer)
    db.execute(
        f"""CREATE TEMP VIEW current_actions AS FROM case_actions UNION ALL FROM newer_actions;
            CREATE TEMP TABLE regrouped AS {grouping.merged_customers("current_actions")}
            UNION SELECT customer FROM case_tweets WHERE id IN (SELECT id FROM newer_actions)"""
    )
    db.execute(f"CREATE TEMP TABLE newer_cases AS {grouping.cases_of('regrouped', 'current_actions')}", **given)
    db.execute(
        """CREATE TEMP VIEW current_cases AS
           FROM cases WHERE customer NOT IN (FROM regrouped) UNION ALL BY NAME FROM newer_cases"""
    )
