"""Keeps a database open between the uses that a run makes of it.

Opening takes 20 ms, closing rewrites the last rows of each changed table, and a run does both some sixty times. While
one connection lives, DuckDB gives the others the database that is already open.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

# Other processes can read again after this pause, such as the wait for a model.
_IDLE_SECONDS = 2.0


class Keeper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._users, self._written = 0, False
        self._timer: threading.Timer | None = None

    @contextmanager
    def used(self, *, to_write: bool) -> Iterator[bool]:
        """Says whether to open it for writing: once it has been, it can't also be opened read-only."""
        with self._lock:
            self._users += 1
            self._stop_timer()
            if to_write and not self._written:
                self._close()
                self._written = True
        try:
            yield self._written
        finally:
            with self._lock:
                self._users -= 1
                if self._connection and not self._users:
                    self._timer = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
                    self._timer.daemon = True
                    self._timer.start()

    def keep(self, connect: Callable[[], duckdb.DuckDBPyConnection]) -> None:
        with self._lock:
            self._connection = self._connection or connect()

    def close(self) -> None:
        with self._lock:
            self._written = False
            self._close()

    def _close_if_idle(self) -> None:
        with self._lock:
            if not self._users:
                self._close()

    def _close(self) -> None:
        self._stop_timer()
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()


_keepers: dict[Path, Keeper] = {}


@contextmanager
def keeping(path: Path) -> Iterator[None]:
    """Only for the holder of the home's lock."""
    _keepers[path] = Keeper()
    try:
        yield
    finally:
        _keepers.pop(path).close()


def keeper_of(path: Path) -> Keeper | None:
    return _keepers.get(path)
