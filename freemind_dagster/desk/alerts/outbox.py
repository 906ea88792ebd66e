"""Sending each alert once to each address. The journal remembers what went, so a rebuild repeats nothing."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import get_args

from freemind_dagster.desk.alerts.alert import Alert, Kind, link
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.events import Event

_HEALTH = "alert_address"
_FIRST_WAIT, _LONGEST_WAIT = timedelta(minutes=1), timedelta(hours=1)
# More than this many at once would be read by nobody, and would meet a chat's rate limit.
_MOST_ALIKE = 10
_TOGETHER: dict[Kind, tuple[str, str]] = {
    "safety": ("tweets signalés pour un danger", "cases"),
    "incident": ("nouveaux incidents", "incidents"),
    "late_case": ("dossiers urgents en retard", "cases"),
}


@dataclass(frozen=True)
class Address:
    name: str
    """What a message may say of it: the address itself is a secret."""
    url: str
    deliver: Callable[[Alert], None]

    @property
    def mark(self) -> str:
        """Enough to tell it from the others, and too little to check a guess at its password."""
        return digest(self.url)[:5]


@dataclass(frozen=True)
class Outbox:
    journal: Journal
    addresses: Sequence[Address]
    record: str = "alert_{kind}"
    """The kind of the journal's events."""
    may_gather: bool = True

    def told(self, kind: Kind) -> list[Event]:
        with events.log(self.journal) as log:
            return log.read(self.record.format(kind=kind))

    def send(self, alerts: Sequence[Alert], say: Say, until: float | None = None) -> None:
        """With a time to stop at, the caller comes back by itself: an address that failed is then given a rest."""
        waiting = self._waiting(sorted(alerts, key=lambda alert: get_args(Kind).index(alert.kind)))
        for address in self.addresses:
            own = [alert for alert, marks in waiting if address.mark in marks]
            if not own or (until and _is_resting(self._failures(address))):
                continue
            sent = 0
            try:
                for message, parts in _messages(own) if self.may_gather else ((one, [one]) for one in own):
                    if until and time.monotonic() > until:
                        break
                    address.deliver(message)
                    ids = set(map(id, parts))
                    self._note(address, [(alert, marks) for alert, marks in waiting if id(alert) in ids])
                    sent += len(parts)
            except FreeMindError as error:
                self._note_health(address, str(error))
                left = f"{counted(len(own) - sent, 'alert')} {'was' if len(own) - sent == 1 else 'were'}"
                say(f"Warning: {left} not announced to {address.name}. {error} FreeMind will try again.")
            else:
                if sent and self._failures(address):
                    self._note_health(address, None)
            if sent:
                say(f"alerts: {sent:,} sent to {address.name}")

    def problems(self) -> list[str]:
        return [
            f"The last alert did not reach {address.name}. {failures[-1].data['error']} "
            "`freemind doctor --send-test` tries it."
            for address in self.addresses
            if (failures := self._failures(address))
        ]

    def test(self, address: Address, alert: Alert) -> None:
        address.deliver(alert)
        if self.journal.path.exists() and self._failures(address):
            self._note_health(address, None)

    def _waiting(self, alerts: Sequence[Alert]) -> list[tuple[Alert, set[str]]]:
        """Each, with the addresses that lack it. Once all have had it, an address that is added later doesn't."""
        reached: defaultdict[tuple[Kind, str], set[str]] = defaultdict(set)
        everyone = {address.mark for address in self.addresses}
        for kind in {alert.kind for alert in alerts}:
            for event in self.told(kind):
                reached[kind, event.subject] |= {event.data["to"]} if "to" in event.data else everyone
        return [(alert, marks) for alert in alerts if (marks := everyone - reached[alert.kind, alert.key])]

    def _note(self, address: Address, sent: Sequence[tuple[Alert, set[str]]]) -> None:
        with events.log(self.journal, exclusive=True) as log:
            for alert, lacking in sent:
                lacking.discard(address.mark)
                data = {**alert.marks, **({"to": address.mark} if lacking else {})}
                log.add(self.record.format(kind=alert.kind), alert.key, data, tweet_id=alert.tweet_id)

    def _failures(self, address: Address) -> list[Event]:
        """Those since it last took an alert."""
        with events.log(self.journal) as log:
            history = log.read(_HEALTH, address.mark)
        return history[max((n + 1 for n, event in enumerate(history) if not event.data["error"]), default=0) :]

    def _note_health(self, address: Address, error: str | None) -> None:
        with events.log(self.journal) as log:
            log.add(_HEALTH, address.mark, {"error": error})


def _is_resting(failures: Sequence[Event]) -> bool:
    wait = min(_FIRST_WAIT * 2 ** min(len(failures) - 1, 10), _LONGEST_WAIT)
    return bool(failures) and datetime.now(UTC) < failures[-1].at + wait


def _messages(alerts: Sequence[Alert]) -> Iterator[tuple[Alert, list[Alert]]]:
    """What to send, each with the alerts that it stands for."""
    for kind in dict.fromkeys(alert.kind for alert in alerts):
        alike = [alert for alert in alerts if alert.kind == kind]
        if len(alike) <= _MOST_ALIKE:
            yield from ((alert, [alert]) for alert in alike)
        else:
            what, page = _TOGETHER[kind]
            reason = f"{len(alike)} {what} à la fois. Le tableau de bord en donne la liste."
            yield Alert(kind, "", f"{len(alike)} {what}", reason, link(page)), alike
