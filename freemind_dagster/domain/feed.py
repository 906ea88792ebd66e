"""The feed from X: what has been read, what is left to read, and what never will be."""

from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import BaseModel

FEED = "x.com/api"
"""The name of the feed's imports. With its slash, it is no file's."""

SEARCH_REACH = timedelta(days=7)
FEWEST_RESULTS, MOST_RESULTS = 10, 100

_POST_DOLLARS, _USER_DOLLARS = 0.005, 0.010


def now() -> datetime:
    return datetime.now(UTC)


class Reads(NamedTuple):
    posts: int = 0
    users: int = 0

    @property
    def dollars(self) -> float:
        """At most: X normally bills a post or a user once a day, however often it is read."""
        return round(self.posts * _POST_DOLLARS + self.users * _USER_DOLLARS, 3)


class Lapse(NamedTuple):
    """A time whose posts were not read. With no start, all that came before the feed; with no end, it goes on."""

    start: datetime | None
    end: datetime | None


class Stretch(BaseModel):
    """Posts left to read, between two ids that are both excluded, and between the two matching times."""

    after_id: str | None = None
    before_id: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    left_on: date | None = None
    """The UTC day of the poll that could not finish it."""


StopKind = Literal["cap", "rate_limit", "down", "refused"]


class Stop(BaseModel):
    """Why a poll ended before it had read everything."""

    kind: StopKind
    message: str
    until: datetime | None = None


class Feed(BaseModel):
    head: Stretch = Stretch()
    """The cursor: whatever is newer than the newest post read."""
    unread: list[Stretch] = []
    """Behind the cursor, newest first. X serves the newest page first, so a poll cut short leaves one."""
    lost: list[Lapse] = []
    wanted: list[str] = []
    """Ids to look up: the posts that others answer, quote or retweet, and the latest versions of edited ones."""
    polled_at: datetime | None = None
    stop: Stop | None = None
    sync_before_id: str | None = None
    synced_at: datetime | None = None

    @property
    def waiting(self) -> list[Lapse]:
        """The lapses that a later poll may still fill."""
        lapses = [Lapse(stretch.start, stretch.end) for stretch in reversed(self.unread)]
        if self.stop and self.polled_at and self.head.start and self.head.start < self.polled_at:
            lapses.append(Lapse(self.head.start, None))
        return lapses

    @property
    def lapses(self) -> list[Lapse]:
        return [*self.lost, *self.waiting]
