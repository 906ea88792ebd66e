"""How the feed is doing. It takes no lock, and asks X nothing."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from freemind_dagster.domain.feed import SEARCH_REACH, Feed, Lapse, Reads, now
from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import feed
from freemind_dagster.storage.queries import coverage, published_tables

# A passing fault needs nobody, until it has lasted this long. So does a feed that nothing polls.
_TOO_LONG_DOWN = timedelta(hours=1)
_TOO_LONG_IDLE = timedelta(days=2)


@dataclass(frozen=True)
class Gap:
    start: datetime | None
    end: datetime | None
    """None while it goes on."""
    lost: bool
    """X's search no longer reaches it, so only a file can fill it."""

    def __str__(self) -> str:
        start = f"from {_moment(self.start)} " if self.start else "the last 7 days, " if self.end else ""
        fate = "X no longer serves it" if self.lost else "a later poll may fill it"
        return f"{start}{f'until {_moment(self.end)}' if self.end else 'on'} ({fate})"


@dataclass(frozen=True)
class FeedStatus:
    polled_at: datetime | None
    synced_at: datetime | None
    posts_today: int
    daily_posts: int
    dollars_today: float
    dollars_this_month: float
    """Both at most, at X's list prices, by UTC days."""
    gaps: list[Gap]
    problems: list[str]
    """What needs a person."""

    def facts(self) -> list[tuple[str, str]]:
        cost = f"at most ${self.dollars_today:.2f} (${self.dollars_this_month:.2f} this month)"
        return [
            ("Last poll", _moment(self.polled_at) if self.polled_at else "never"),
            ("Read today", f"{self.posts_today:,} of {counted(self.daily_posts, 'post')}, {cost}"),
            *(("Gap", str(gap)) for gap in self.gaps[-5:]),
            *([("Last sync", _moment(self.synced_at))] if self.synced_at else []),
        ]


def of(settings: Settings) -> FeedStatus | None:
    """None for a home that has no token and has never polled."""
    home, today = Home(settings.home), now().date()
    state = feed.load(home.journal) if home.exists() else Feed()
    if not state.polled_at and not settings.x_bearer_token:
        return None
    day, month = (
        feed.reads(home.journal, first, today) if state.polled_at else Reads()
        for first in (today, today.replace(day=1))
    )
    gaps = _gaps(home, state)
    problems = _problems(settings, state, gaps)
    return FeedStatus(
        state.polled_at, state.synced_at, day.posts, settings.x_daily_posts, day.dollars, month.dollars, gaps, problems
    )


def _gaps(home: Home, state: Feed) -> list[Gap]:
    """What came before the feed is no gap, and nor is what a file has since filled."""
    gaps = [
        *(Gap(*lapse, lost=True) for lapse in state.lost if lapse.start),
        *(Gap(*lapse, lost=False) for lapse in state.waiting),
    ]
    if not gaps or not home.published.exists():
        return gaps
    with published_tables.published(home) as db:
        spans = coverage.file_spans(db)
    return [
        gap
        for gap in gaps
        if not gap.start or coverage.unfilled_days([Lapse(gap.start, gap.end)], spans, gap.start, _today())
    ]


def _today() -> date:
    return now().astimezone(DAY_ZONE).date()


def _problems(settings: Settings, state: Feed, gaps: list[Gap]) -> list[str]:
    if not state.polled_at:
        return []
    problems, idle, stop = [], now() - state.polled_at, state.stop
    if stop and idle < _TOO_LONG_IDLE:
        lasting = not state.head.start or state.polled_at - state.head.start > _TOO_LONG_DOWN
        today = state.polled_at.date() == now().date()
        if {"refused": True, "cap": today and settings.x_daily_posts > 0}.get(stop.kind, lasting):
            problems.append(stop.message)
    elif settings.x_bearer_token and idle >= _TOO_LONG_IDLE:
        problems.append(
            f"X was last polled {counted(idle.days, 'day')} ago, and its search reaches back {SEARCH_REACH.days}. "
            "Run `freemind fetch`, or leave `freemind ui` running."
        )
    # A gap is found when its end passes out of the search's reach. It asks for a person for a week.
    problems += [
        f"Tweets are missing {gap}. Import an export of those days."
        for gap in gaps
        if gap.lost and gap.end and now() - gap.end < 2 * SEARCH_REACH
    ]
    return problems


def _moment(when: datetime) -> str:
    return f"{when.astimezone(DAY_ZONE):%Y-%m-%d %H:%M}"
