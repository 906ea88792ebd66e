"""The alerts about FreeMind itself: its runs fail, or tweets have stopped coming."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from freemind_dagster.desk.alerts.alert import Alert, link
from freemind_dagster.domain import french
from freemind_dagster.domain.feed import StopKind
from freemind_dagster.pipeline.lifecycle.feed import status as feed_status
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import events, feed, imports, runs
from freemind_dagster.storage.journal.events import Event, Log

USUAL_SPAN = timedelta(days=28)

_OUTCOME = "run_outcome"
_SHORTEST_SILENCE, _FIRST_SILENCE = timedelta(hours=6), timedelta(days=1)
_FEWEST_DAYS = 3
_STOPS: dict[StopKind, str] = {
    "refused": "X refuse les demandes de FreeMind : jeton, droits ou crédit à vérifier.",
    "cap": "Le plafond quotidien de tweets lus sur X est atteint : les suivants attendent demain.",
    "rate_limit": "X limite les demandes de FreeMind depuis plus d’une heure.",
    "down": "X ne répond plus depuis plus d’une heure.",
}


def note_run(home: Home, *, failed: bool, ended: datetime | None = None) -> None:
    """Only a change is recorded, so failures in a row make one alert. `ended` dates a run that is noticed late."""
    with events.log(home.journal, exclusive=True) as log:
        last = _last_outcome(log)
        if failed != bool(last and last.data["failed"]) and not (last and ended and ended < last.at):
            log.add(_OUTCOME, "", {"failed": failed})


def note_killed_run(home: Home) -> None:
    """A killed run can't say so itself. Only for when no run is under way."""
    if (last := runs.last(home.journal)) and last.status == "killed":
        note_run(home, failed=True, ended=last.started_at)


def _last_outcome(log: Log) -> Event | None:
    return next(reversed(log.read(_OUTCOME)), None)


def failed_run(home: Home) -> Iterator[Alert]:
    """The error itself may quote a file, and so a tweet."""
    with events.log(home.journal) as log:
        last = _last_outcome(log)
    if last and last.data["failed"]:
        reason = (
            f"Un traitement a échoué le {french.moment(last.at)} : des tweets peuvent manquer au tableau de bord. "
            "« freemind status » dit où en sont les données, et « freemind run » réessaie en donnant la cause."
        )
        yield Alert("failed_run", last.at.isoformat(), "Un traitement a échoué", reason, link(""))


def quiet_feed(settings: Settings, home: Home, tweets: Sequence[datetime], now: datetime) -> Iterator[Alert]:
    """`tweets` are the times of the latest ones. A home with no feed from X is judged by when its files came."""
    state = feed.load(home.journal)
    if state.stop and state.polled_at and (found := feed_status.of(settings)) and state.stop.message in found.problems:
        since = state.polled_at.date() if state.stop.kind == "cap" else state.head.start
        key = f"cap:{since}" if state.stop.kind == "cap" else f"stop:{since}"
        yield Alert("quiet_feed", key, "Le flux de X est interrompu", _STOPS[state.stop.kind], link(""))
        return
    is_fed = bool(state.polled_at and settings.x_daily_posts)
    arrivals = tweets if is_fed else sorted(entry.imported_at for entry in imports.active(home.journal))
    arrivals = [moment for moment in arrivals if moment >= arrivals[-1] - USUAL_SPAN]
    if len({moment.date() for moment in arrivals}) >= _FEWEST_DAYS:
        limit = max(_SHORTEST_SILENCE, 1.5 * max(later - earlier for earlier, later in pairwise(arrivals)))
    elif is_fed and arrivals:
        limit = _FIRST_SILENCE
    else:
        return
    if now - arrivals[-1] > limit:
        reason = (
            f"Aucun {'tweet' if is_fed else 'fichier'} n’est arrivé depuis le {french.moment(arrivals[-1])}, "
            "ce qui est plus long que d’habitude. « freemind status » dit où en est la collecte."
        )
        yield Alert("quiet_feed", f"{arrivals[-1].timestamp():.0f}", "Plus aucun tweet n’arrive", reason, link(""))
