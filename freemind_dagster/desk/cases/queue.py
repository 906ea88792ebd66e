"""Reading the queue, and one case with all that is needed to answer it."""

from collections.abc import Sequence
from dataclasses import dataclass

from freemind_dagster.domain.cases import URGENT
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings
from freemind_dagster.storage.queries import cases
from freemind_dagster.storage.queries.cases import Desk
from freemind_dagster.storage.rows import Row


@dataclass(frozen=True)
class Dossier:
    case: Row
    thread: list[Row]
    history: list[Row]
    others: list[Row]
    incident: Row | None

    @property
    def tweets(self) -> list[Row]:
        """The customer's own, oldest first."""
        return [tweet for tweet in self.thread if tweet["id"] in self.case["tweet_ids"]]


def require(desk: Desk, name: str) -> Row:
    if case := desk.find(name.strip()):
        return case
    raise InputError(f"There is no case {name!r}, nor a case with such a tweet. `freemind cases` lists the queue.")


def dossier(desk: Desk, case: Row) -> Dossier:
    return Dossier(
        case, desk.thread(case), desk.history(case), desk.others_of(case), desk.incident(case["incident_id"])
    )


def together(struck: Sequence[Row], person: str) -> list[Row]:
    """The cases of an incident to handle as one: an urgent one needs a look, and so does a colleague's."""
    return [one for one in struck if one["urgency"] != URGENT and (one["owner"] or person).lower() == person.lower()]


def late_urgent(settings: Settings) -> list[Row]:
    """Their `reason` has no handle, and no word of a tweet."""
    with cases.desk(settings) as desk:
        return desk.late_urgent()
