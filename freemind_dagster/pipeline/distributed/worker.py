"""What runs on a cluster's worker. It reads no home and writes no file: all that it needs comes with its task."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

from distributed import get_worker, secede
from pydantic import ValidationError

from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.connections import SHORTEST_SECRET
from freemind_dagster.backends.faults import ServerError, StoppedError
from freemind_dagster.backends.server import Endpoint, ModelServer, key_of
from freemind_dagster.backends.usage import Spent, Usage
from freemind_dagster.domain import bundle
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.settings import Settings, variable

Outcome = Completion | FreeMindError

_WATCH_SECONDS = 0.5
_IDLE_SECONDS = 600


@dataclass
class _Session:
    """One run's connections to one server."""

    server: ModelServer
    threads: ThreadPoolExecutor
    used_at: float = 0

    def close(self) -> None:
        self.server.close()
        self.threads.shutdown(wait=False)


_sessions: dict[str, _Session] = {}
_lock = threading.Lock()


def describe() -> tuple[str, str | None]:
    """This worker's release of FreeMind, and the model servers that it has of its own."""
    settings = _own_settings()
    key_of(settings)
    return bundle.commit(), settings.base_url


def same_release(commit: str, work: Callable[..., Any], *arguments: Any) -> Any:
    """A worker can join at any time, and another release could give other labels."""
    if bundle.commit() != commit:
        return FreeMindError(other_release(get_worker().address, bundle.commit(), commit))
    return work(*arguments)


def other_release(worker: str, its: str, ours: str) -> str:
    return (
        f"The Dask worker {worker} has FreeMind {its}, and this is {ours}. Install the same one there, and restart it."
    )


def answer(name: str, endpoint: Endpoint, requests: Sequence[ChatRequest]) -> tuple[list[Outcome], Spent]:
    """Send a batch of requests. Errors are returned, as Dask would write a failed task's tweets to its log."""
    # It only waits for the server, so the worker's thread can take the next batch.
    secede()  # type: ignore[no-untyped-call]
    session = _session(name, endpoint)
    futures = [session.threads.submit(_complete, session.server, request) for request in requests]
    frozen = None
    while wait(futures, _WATCH_SECONDS).not_done:
        session.used_at = time.monotonic()
        try:
            session.server.watch()
        except ServerError as error:
            frozen = error
            close(name)
        except StoppedError:
            pass  # the session has just been closed, which ends these requests too
    outcomes = [future.result() for future in futures]
    return [one if isinstance(one, Completion) else frozen or one for one in outcomes], session.server.usage.take()


def close(prefix: str) -> None:
    """End the sessions whose name starts so, and cut their requests."""
    with _lock:
        ended = [_sessions.pop(name) for name in list(_sessions) if name.startswith(prefix)]
    for session in ended:
        session.close()


def _session(name: str, endpoint: Endpoint) -> _Session:
    with _lock:
        now = time.monotonic()
        for old in [old for old, session in _sessions.items() if now - session.used_at > _IDLE_SECONDS]:
            _sessions.pop(old).close()  # its run was killed
        if name not in _sessions:
            server = ModelServer(replace(endpoint, key=key_of(_own_settings())), Usage(), patient=False)
            _sessions[name] = _Session(server, ThreadPoolExecutor(endpoint.concurrency, "freemind-request"))
        _sessions[name].used_at = now
        return _sessions[name]


def _complete(server: ModelServer, request: ChatRequest) -> Outcome:
    try:
        said = server.complete(request)
    except FreeMindError as error:
        return error
    if len(server.endpoint.key or "") < SHORTEST_SECRET:
        return said
    # The run stores invalid answers, and doesn't know this worker's key.
    return replace(said, content=server.redact(said.content), reasoning=server.redact(said.reasoning))


def _own_settings() -> Settings:
    try:
        return Settings(**{name: os.environ.get(variable(name)) or None for name in ("base_url", "api_key")})  # type: ignore[arg-type]
    except ValidationError as error:
        raise FreeMindError(f"{variable('base_url')}: {error.errors()[0]['msg']}") from None
