"""A cluster's workers as one model server.

Requests go out in small batches, and each worker sends them to its servers. The answers come back to this process,
which journals them: a worker keeps nothing, so its death costs only the requests that it had in hand.
"""

import threading
import uuid
from concurrent.futures import Future as Promise
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from distributed import KilledWorker

from freemind_dagster.backends.chat import ChatRequest, Completion
from freemind_dagster.backends.faults import ServerError, StoppedError
from freemind_dagster.backends.pool import Opener, ServerPool
from freemind_dagster.backends.server import Endpoint
from freemind_dagster.backends.usage import Usage
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say
from freemind_dagster.pipeline.distributed import worker
from freemind_dagster.pipeline.distributed.cluster import LOST, WAIT_SECONDS, Cluster
from freemind_dagster.settings import Settings, variable

# A server has this many rounds of requests on their way to it, so that it never waits for the cluster.
_ROUNDS = 2
_FILL_SECONDS = 0.02


class ClusterServers(ServerPool):
    """One member for each worker and server. It connects at the first request, and follows workers as they change."""

    def __init__(self, settings: Settings, endpoint: Endpoint, usage: Usage, say: Say) -> None:
        super().__init__(settings.patience, usage, say)
        self._settings = settings
        self._endpoint = replace(
            endpoint, key=None
        )  # Dask may write a task to disk or show it, so workers bring theirs
        self._run = uuid.uuid4().hex
        self._connecting = threading.Lock()
        self._cluster: Cluster | FreeMindError | None = None
        self._ended = threading.Event()
        self._told: set[str] = set()
        self._present: set[str] = set()

    @property
    def concurrency(self) -> int:
        return super().concurrency or self._endpoint.concurrency

    def complete(self, request: ChatRequest) -> Completion:
        with self._connecting:
            if self._cluster is None and not self._ended.is_set():
                try:
                    self._cluster = Cluster(self._settings)
                except FreeMindError as error:
                    self._cluster = error
                else:
                    self._look(self._cluster)
                    threading.Thread(target=self._follow, args=(self._cluster,), daemon=True).start()
        if isinstance(self._cluster, FreeMindError):
            raise self._cluster
        return super().complete(request)

    def close(self) -> None:
        self._ended.set()
        super().close()
        with self._connecting:
            if isinstance(cluster := self._cluster, Cluster):
                with suppress(FreeMindError, *LOST):
                    cluster.threads()
                    cluster.client.run(worker.close, self._run, on_error="ignore")
                cluster.close()

    def _follow(self, cluster: Cluster) -> None:
        while not self._ended.wait(WAIT_SECONDS):
            self._look(cluster)

    def _look(self, cluster: Cluster) -> None:
        try:
            workers, faults = cluster.workers()
        except FreeMindError as error:
            self.update({}, str(error))
            return
        openers: dict[str, Opener] = {}
        for address, own in workers.items():
            if not (url := own or self._endpoint.url):
                faults.append(
                    f"The Dask worker {address} has no server. Give it {variable('base_url')}, or --base-url."
                )
                continue
            for one in replace(self._endpoint, url=url).each():
                name = f"{one.url} (from the worker {address})"
                openers[name] = partial(_Remote, cluster, address, one, self._run + name, self.usage)
        gone = [
            f"The Dask worker {address} is gone. Its requests are sent again."
            for address in self._present - workers.keys()
        ]
        self._present = set(workers)
        for warning in (*faults, *gone):
            if warning not in self._told and not self._ended.is_set():
                self._told.add(warning)
                self._say(f"Warning: {warning}")
        self.update(openers, faults[0] if faults else cluster.no_worker)


@dataclass
class _Batch:
    requests: list[ChatRequest] = field(default_factory=list)
    full: threading.Event = field(default_factory=threading.Event)
    outcomes: Promise[list[worker.Outcome]] = field(default_factory=Promise)


class _Remote:
    """One server, as one worker reaches it. The thread that opens a batch sends it, and the others wait."""

    def __init__(self, cluster: Cluster, address: str, endpoint: Endpoint, session: str, usage: Usage) -> None:
        self.usage, self.concurrency = usage, _ROUNDS * endpoint.concurrency
        self._cluster, self._address, self._endpoint, self._session = cluster, address, endpoint, session
        self._size = max(endpoint.concurrency // 2, 1)
        self._lock = threading.Lock()
        self._filling = _Batch()
        self._closed = False

    def complete(self, request: ChatRequest) -> Completion:
        with self._lock:
            batch, place = self._filling, len(self._filling.requests)
            batch.requests.append(request)
            if place + 1 == self._size:
                self._filling = _Batch()
                batch.full.set()
        if place == 0:
            batch.full.wait(_FILL_SECONDS)
            with self._lock:
                if self._filling is batch:
                    self._filling = _Batch()
            try:
                batch.outcomes.set_result(self._send(batch.requests))
            except Exception as error:
                batch.outcomes.set_exception(error)
        outcome = batch.outcomes.result()[place]
        if isinstance(outcome, FreeMindError):
            raise outcome
        return outcome

    def _send(self, requests: list[ChatRequest]) -> list[worker.Outcome]:
        try:
            # To this worker and no other, for which the same address could be another server.
            future = self._cluster.client.submit(
                worker.answer, self._session, self._endpoint, requests, workers=[self._address], pure=False
            )
            outcomes, spent = self._cluster.fetch(future, self._raise_if_closed)
        except (KilledWorker, *LOST) as error:
            raise ServerError(f"The Dask worker {self._address} gave no answer ({type(error).__name__}).") from None
        self.usage.add(spent)
        return list(outcomes)

    def _raise_if_closed(self) -> None:
        if self._closed:
            raise StoppedError("The worker is gone.")

    def watch(self) -> None:
        """The worker does."""

    def redact(self, text: str) -> str:
        """The worker has."""
        return text

    def close(self) -> None:
        self._closed = True
