"""The last stage of a run, which also goes on between runs: send the alerts that are due. It takes no run's lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

from filelock import FileLock, Timeout

from freemind_dagster.desk.alerts import news
from freemind_dagster.desk.alerts.alert import Alert, link
from freemind_dagster.desk.alerts.outbox import Address, Outbox
from freemind_dagster.desk.cases import queue
from freemind_dagster.domain import feed
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.pipeline.lifecycle.watching import troubles
from freemind_dagster.settings import Settings, split_urls, variable
from freemind_dagster.storage.home import Home, HomeBusy
from freemind_dagster.storage.queries import alerts, published_tables, standing

SECONDS_BETWEEN_LOOKS = 120

# A sensor's tick is cut off at 60 s, and the last message may take 20.
_SECONDS_TO_SEND = 25
_TO_THE_WEBHOOK = (
    "incident_id",
    "kind",
    "authors",
    "tweets",
    "peak_authors",
    "expected_authors",
    "panne_share",
    "terms",
)
_PLACES_TO_THE_WEBHOOK = 6


def is_on(settings: Settings) -> bool:
    return bool(settings.notify_urls or settings.webhook_url)


def silenced(settings: Settings) -> Settings:
    """For work on a copy of a home."""
    return settings.model_copy(update={"notify_urls": None, "webhook_url": None})


def after_run(settings: Settings, say: Say, *, failed: bool | None) -> None:
    """`failed` is None for a run that did only some of the steps."""
    home = Home(settings.home)
    if home.journal.path.exists():
        with _warning(say):
            # A success counts even where no address is set: it may be a person's, who mended the home by hand.
            if failed is False or (failed and settings.notify_urls):
                troubles.note_run(home, failed=failed)
            if is_on(settings):
                with FileLock(home.state / "alerts.lock"):
                    _send(settings, home, say, None)


@contextmanager
def telling_of_failure(settings: Settings, say: Say) -> Iterator[None]:
    """Around a run, once it has the lock. A mistake that its user is shown at once is no failure."""
    home = Home(settings.home)
    if settings.notify_urls and home.journal.path.exists():
        with _warning(say):
            troubles.note_killed_run(home)
            if list(troubles.failed_run(home)):  # this run may mend it, or be killed in its turn
                after_run(settings, say, failed=None)
    try:
        yield
    except (InputError, HomeBusy):
        raise
    except Exception:
        after_run(settings, say, failed=True)
        raise


def between_runs(settings: Settings, say: Say, failed_at: datetime | None = None) -> None:
    """For a process that stays up. `failed_at` is the end of the last run, if its caller knows that it failed."""
    home = Home(settings.home)
    if is_on(settings) and home.journal.path.exists():
        with _warning(say), suppress(Timeout), FileLock(home.state / "alerts.lock", blocking=False):
            if failed_at:
                troubles.note_run(home, failed=True, ended=failed_at)
            if not home.is_busy():
                troubles.note_killed_run(home)
            _send(settings, home, say, time.monotonic() + _SECONDS_TO_SEND)


def problems(settings: Settings) -> list[str]:
    home = Home(settings.home)
    return _notifier(settings, home).problems() if home.journal.path.exists() else []


def check(settings: Settings, *, send_test: bool) -> Iterator[tuple[str, str | None]]:
    """Each address's name, and what is wrong with it."""
    from freemind_dagster.backends import notifier

    outbox = _notifier(settings, Home(settings.home))
    test = Alert("brief", "", "Essai", "Ceci est un essai : les alertes de FreeMind arriveront ici.", link(""))
    for address in outbox.addresses:
        try:
            outbox.test(address, test) if send_test else notifier.service(address.url)
        except FreeMindError as error:
            yield address.name, str(error)
        else:
            yield address.name, None


@contextmanager
def _warning(say: Say) -> Iterator[None]:
    """No run fails for its alerts."""
    try:
        yield
    except (FreeMindError, OSError) as error:
        say(f"Warning: some alerts could not be looked for. {error}")


def _send(settings: Settings, home: Home, say: Say, until: float | None) -> None:
    if settings.notify_urls:
        outbox, due = _notifier(settings, home), list(troubles.failed_run(home))
        with _warning(say):
            due.extend(_due(settings, home, outbox, run_under_way=bool(until) and home.is_busy()))
        outbox.send(due, say, until)
    if settings.webhook_url and home.published.exists():
        _call_webhook(settings.webhook_url, home, say, until)


def _due(settings: Settings, home: Home, outbox: Outbox, *, run_under_way: bool) -> Iterator[Alert]:
    now, newest, tweets = feed.now(), None, []
    if home.published.exists():
        with published_tables.published(home) as db:
            if newest := alerts.newest_tweet_at(db, now):
                yield from news.safety(db, newest)
                yield from (alert for alert, _ in news.recent_incidents(db, newest, outbox.told("incident")))
                tweets, briefs = alerts.hours_with_tweets(db, newest, troubles.USUAL_SPAN), list(news.brief(db, now))
    if newest:
        # What is imported and not published yet shows that the feed is alive, and may change yesterday's brief.
        tables = standing.read(home)
        tweets.append(max(newest, tables.newest_tweet or newest))
        waiting = {day.isoformat() for day in tables.waiting_days}
        yield from (brief for brief in briefs if brief.key not in waiting and not run_under_way)
        with suppress(InputError):  # a home from an earlier release has no cases until its first run
            yield from news.late_cases(queue.late_urgent(settings), newest, outbox.told("late_case"))
    yield from troubles.quiet_feed(settings, home, tweets, now)


def _notifier(settings: Settings, home: Home) -> Outbox:
    urls = dict.fromkeys(split_urls(settings.notify_urls.get_secret_value())) if settings.notify_urls else ()
    return Outbox(
        home.journal,
        [
            Address(
                f"address {rank} of {variable('notify_urls')} ({url.partition('://')[0]})",
                url,
                partial(_notify, url, settings.dashboard_url),
            )
            for rank, url in enumerate(urls, start=1)
        ],
    )


def _notify(url: str, dashboard: str, alert: Alert) -> None:
    from freemind_dagster.backends import notifier

    level: notifier.Level = "info" if alert.kind == "brief" else "failure" if alert.kind == "safety" else "warning"
    notifier.send(url, f"FreeMind · {alert.title}", f"{alert.reason}\n{dashboard}{alert.link}", level)


def _call_webhook(url: str, home: Home, say: Say, until: float | None) -> None:
    def call(alert: Alert) -> None:
        from freemind_dagster.backends import webhook

        row = next(row for one, row in due if one is alert)
        body = {"text": alert.reason, **{end: row[end].isoformat() for end in ("started_at", "ended_at")}}
        body |= {**{name: row[name] for name in _TO_THE_WEBHOOK}, "places": row["places"][:_PLACES_TO_THE_WEBHOOK]}
        webhook.post(url, body, alert.key)

    outbox = Outbox(home.journal, [Address("the webhook", url, call)], "webhook_call", may_gather=False)
    with published_tables.published(home) as db:
        newest = alerts.newest_tweet_at(db, feed.now())
        due = list(news.recent_incidents(db, newest, outbox.told("incident"))) if newest else []
    outbox.send([alert for alert, _ in due], say, until)
