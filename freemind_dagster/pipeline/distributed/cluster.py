"""A Dask Distributed cluster: the connection, its workers, and batches spread over them."""

import asyncio
import pickle
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, wait
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from freemind_dagster.domain import bundle
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.machine import in_order
from freemind_dagster.pipeline.distributed import worker
from freemind_dagster.pipeline.distributed.cores import Batch, Result
from freemind_dagster.settings import Settings

WAIT_SECONDS = 0.5
LOST = (OSError, CancelledError, RuntimeError)
"""What the client raises once its scheduler is gone."""

_CONNECT_SECONDS, _ANSWER_SECONDS = 5, 30


Shared = TypeVar("Shared")


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.address, self._patience = settings.dask_address, settings.patience
        self.no_worker = (
            f"The Dask cluster at {self.address} has no worker. Start one with `dask worker {self.address}`."
        )
        self.lost = f"The Dask scheduler at {self.address} is gone. Start it again, then run again."
        self._described: dict[str, tuple[str, str | None] | Exception] = {}
        try:
            self.client: Any = Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False, name="freemind")  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise FreeMindError(
                f"The Dask scheduler at {self.address} can't be reached ({str(error).splitlines()[0]}). "
                "Start it with `dask scheduler`, or check --dask-address."
            ) from None
        self._loop = self.client.loop.asyncio_loop  # type: ignore[union-attr]

    def close(self) -> None:
        self.client.close(timeout=_CONNECT_SECONDS)

    def threads(self) -> dict[str, int]:
        """Each worker's, by its address."""
        try:
            if self.client.status != "running":
                raise OSError
            return dict(self.client.nthreads(callback_timeout=_ANSWER_SECONDS))
        except LOST:
            raise FreeMindError(self.lost) from None

    def workers(self) -> tuple[dict[str, str | None], list[str]]:
        """The workers that can label, each with its own model servers if it has any; and why the others can't."""
        present = self.threads()
        if new := [address for address in present if address not in self._described]:
            try:
                answers = self.client.run(worker.describe, workers=new, on_error="return")
            except LOST:
                raise FreeMindError(self.lost) from None
            # One that can't be reached has just died, or will be asked again.
            self._described |= {address: one for address, one in answers.items() if not isinstance(one, OSError)}
        usable, faults = {}, []
        for address in present:
            match self._described.get(address):
                case Exception() as error:
                    fix = "" if isinstance(error, FreeMindError) else " Install FreeMind there, and restart it."
                    faults.append(f"The Dask worker {address} can't label: {str(error).rstrip('.')}.{fix}")
                case (commit, _) if commit != bundle.commit():
                    faults.append(worker.other_release(address, commit, bundle.commit()))
                case (_, servers):
                    usable[address] = servers
        return usable, faults

    def fetch(self, future: Future[Any], meanwhile: Callable[[], None]) -> Any:
        """A task's result. `meanwhile` is called twice a second, and may raise to end the wait."""

        async def gather() -> Any:
            return await self.client.gather(future, asynchronous=True)

        # Not `future.result(timeout)`: Dask joins concurrent fetches, and one that times out cancels the others.
        fetching = asyncio.run_coroutine_threadsafe(gather(), self._loop)
        while wait([fetching], WAIT_SECONDS).not_done:
            meanwhile()
        return fetching.result()

    def result(self, future: Future[Any]) -> Any:
        """Dask runs a dead worker's tasks again on another. With none left, it would wait for ever."""
        seen_at = time.monotonic()

        def require_a_worker() -> None:
            nonlocal seen_at
            if self.threads():
                seen_at = time.monotonic()
            elif time.monotonic() - seen_at > self._patience:
                raise FreeMindError(self.no_worker)

        try:
            outcome = self.fetch(future, require_a_worker)
        except KilledWorker:
            raise FreeMindError(
                "A batch killed every Dask worker that took it. Look at their logs, and at their memory limit."
            ) from None
        except LOST:
            raise FreeMindError(self.lost) from None
        if isinstance(outcome, FreeMindError):
            raise outcome
        return outcome


def spread(
    settings: Settings, work: Callable[[Shared, Batch], Result], shared: Shared, batches: Iterable[Batch]
) -> Generator[Result, None, None]:
    """`work(shared, batch)` for each batch, in order. `shared` travels once to each worker."""
    with closing(Cluster(settings)) as cluster:
        if faults := cluster.workers()[1]:
            raise FreeMindError(faults[0])
        # As a task and not as scattered data, which would be lost with the worker that held it.
        held = cluster.client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        task = partial(worker.same_release, bundle.commit(), work)
        futures = (cluster.client.submit(task, held, batch, pure=False) for batch in batches)
        yield from in_order(futures, lambda: 2 * max(sum(cluster.threads().values()), 1), cluster.result)
