"""Several model servers as one: the least busy gets the request, and one that fails is dropped for a while."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.faults import RefusedError, ServerError, StoppedError, TooLongError
from freemind_dagster.backends.server import (
    LONGEST_RETRY_AFTER,
    MOST_LONE_FAILURES,
    Endpoint,
    ModelServer,
    Server,
    pause_after,
)
from freemind_dagster.backends.usage import Usage
from freemind_dagster.domain.errors import FreeMindError

Opener = Callable[[], Server]
"""Makes a member. It must fail at once when its server does: the pool does the waiting."""

# One failure may be chance. After this many in a row a server is dropped, and gets one request at a time.
_STRIKES = 2
_SECONDS_AFTER_A_REFUSAL = 30
_CAUSES_SHOWN = 4


def open_server(endpoint: Endpoint, usage: Usage, say: Callable[[str], None] = lambda _: None) -> Server:
    """The endpoint's server, or a pool if it has several addresses."""
    if len(each := endpoint.each()) == 1:
        return ModelServer(endpoint, usage)
    pool = ServerPool(endpoint.patience, usage, say)
    pool.update({one.url: partial(ModelServer, one, usage, patient=False) for one in each})
    return pool


@dataclass(eq=False)
class _Member:
    name: str
    open: Opener
    server: Server
    busy: int = 0
    strikes: int = 0
    error: ServerError | None = None
    used_at: float = 0
    failed_at: float = 0
    due_at: float = 0

    def has_room(self, now: float) -> bool:
        return now >= self.due_at and self.busy < (1 if self.strikes >= _STRIKES else self.server.concurrency)


class ServerPool:
    """A `Server`. It fails only once all its members have been failing, or it has had none, for `patience` seconds."""

    def __init__(self, patience: float, usage: Usage, say: Callable[[str], None]) -> None:
        self.usage = usage
        self._patience, self._say = patience, say
        self._changed = threading.Condition()  # guards what follows
        self._members: dict[str, _Member] = {}
        self._why_empty = ""
        self._down_since: float | None = None
        self._closed = False

    @property
    def concurrency(self) -> int:
        return sum(member.server.concurrency for member in list(self._members.values()))

    def update(self, openers: Mapping[str, Opener], why_empty: str = "") -> None:
        """Make these the members. What another was working on goes to them."""
        with self._changed:
            gone = [self._members.pop(name) for name in self._members.keys() - openers.keys()]
            for name, opener in openers.items():
                if name not in self._members and not self._closed:
                    self._members[name] = _Member(name, opener, opener())
            self._why_empty = why_empty
            self._changed.notify_all()
        for member in gone:
            member.server.close()

    def complete(self, request: ChatRequest) -> Completion:
        lone_failures = 0
        while True:
            member, server, started = self._take()
            was_sound = not member.strikes
            try:
                completion = server.complete(request)
            except (TooLongError, RefusedError):
                self._answered(member)
                raise
            except StoppedError:
                continue  # the member is gone or frozen; if it is the pool that was closed, `_take` says so
            except ServerError as error:
                self._failed(member, error, started)
                lone_failures += was_sound and not error.busy
                if lone_failures == MOST_LONE_FAILURES:
                    raise
            else:
                self._answered(member)
                return completion
            finally:
                with self._changed:
                    member.busy -= 1
                    self._changed.notify()

    def watch(self) -> None:
        for member in list(self._members.values()):
            server = member.server
            try:
                server.watch()
            except ServerError as error:
                self._failed(member, error, time.monotonic())
                with self._changed:
                    if not self._closed:
                        member.server = member.open()
                server.close()

    def redact(self, text: str) -> str:
        """The members have one key, or none."""
        member = next(iter(list(self._members.values())), None)
        return member.server.redact(text) if member else text

    def close(self) -> None:
        with self._changed:
            self._closed = True
            members = list(self._members.values())
            self._changed.notify_all()
        for member in members:
            member.server.close()

    def _take(self) -> tuple[_Member, Server, float]:
        with self._changed:
            while not self._closed:
                now, members = time.monotonic(), self._members.values()
                left = self._patience_left(now)
                if left < 0 and not any(member.busy for member in members):
                    self._changed.notify_all()
                    raise self._failure()
                if left >= 0 and (free := [member for member in members if member.has_room(now)]):
                    member = min(free, key=lambda member: (member.busy, member.used_at))
                    member.busy, member.used_at = member.busy + 1, now
                    return member, member.server, now
                waits = [left, *(member.due_at - now for member in members)]
                self._changed.wait(min((wait for wait in waits if 0 <= wait < math.inf), default=None))
        raise StoppedError("The connection to the model servers was closed.")

    def _patience_left(self, now: float) -> float:
        errors = [member.error for member in self._members.values()]
        if not all(errors):
            self._down_since = None
            return math.inf
        if errors and not any(error and error.passing for error in errors):
            return -1
        self._down_since = self._down_since or now
        # A server that asks for a short wait is tried after it, however little patience there is.
        asked = [error.retry_after + 1 for error in errors if error and 0 < error.retry_after <= LONGEST_RETRY_AFTER]
        return self._down_since + max([self._patience, *asked]) - now

    def _answered(self, member: _Member) -> None:
        if not member.error:
            return
        with self._changed:
            was_dropped, member.strikes, member.error = member.strikes >= _STRIKES, 0, None
            self._down_since = None
            self._changed.notify_all()
        if was_dropped:
            self._say(f"{member.name} answers again.")

    def _failed(self, member: _Member, error: ServerError, started: float) -> None:
        with self._changed:
            # Requests that were in flight together fail together, which is one failure.
            if started < member.failed_at:
                return
            before = member.strikes
            member.strikes = max(before + 1, 1 if error.passing else _STRIKES)
            pause = pause_after(member.strikes, self._patience) if error.passing else _SECONDS_AFTER_A_REFUSAL
            member.error, member.failed_at = error, time.monotonic()
            member.due_at = member.failed_at + max(pause, error.retry_after)
            self._changed.notify_all()
            dropped = before < _STRIKES <= member.strikes
        if dropped:
            self._say(f"Warning: {member.name} is left out, and will be tried again. {error}")

    def _failure(self) -> FreeMindError:
        causes = list(dict.fromkeys(str(member.error) for member in self._members.values()))
        if not causes:
            return FreeMindError(self._why_empty)
        return FreeMindError("\n".join(["No model server answers.", *causes[:_CAUSES_SHOWN]]))
