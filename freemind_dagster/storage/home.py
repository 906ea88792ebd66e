"""A user's home folder: where each thing lives, and who may write to it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.storage.files import disk_error
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.warehouse import kept_open
from freemind_dagster.storage.warehouse.database import Opener, Warehouse
from freemind_dagster.storage.warehouse.publication import seal

_DRAFT = "rebuilt.duckdb"


class HomeBusy(FreeMindError):
    """Another process holds the home's lock."""


@dataclass(frozen=True)
class Home:
    root: Path
    opener: Opener | None = None
    draft: bool = False
    """Whether its warehouse is the one that a rebuild fills, beside the one in use."""

    @property
    def published(self) -> Path:
        return self.root / "freemind.duckdb"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def kept(self) -> Path:
        return self.root / "kept"

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def sources(self) -> Path:
        return self.state / "sources"

    @property
    def models(self) -> Path:
        return self.state / "models"

    @property
    def dagster(self) -> Path:
        return self.state / "dagster"

    @property
    def scratch(self) -> Path:
        """Working files of whoever holds the lock."""
        return self.state / "scratch"

    @property
    def journal(self) -> Journal:
        return Journal(self.state / "journal.sqlite")

    @property
    def warehouse(self) -> Warehouse:
        return Warehouse(self.state / (_DRAFT if self.draft else "warehouse.duckdb"), self.opener)

    def source_files(self, sha256: str) -> tuple[Path, Path]:
        """An import's byte copy, and the file that replaces it once somebody's rows have been erased."""
        return self.sources / sha256, self.sources / f"{sha256}.parquet"

    def exists(self) -> bool:
        return self.journal.path.exists() or self.warehouse.exists()

    def rebuild_is_unfinished(self) -> bool:
        return (self.state / _DRAFT).exists()

    def require(self) -> None:
        if not self.exists():
            raise InputError(f"Nothing has been imported into {self.root}. Start with `freemind run FILE`.")

    def create(self) -> None:
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"The home {self.root} is a file. Give a folder with --home or FREEMIND_HOME.")
        with self._disk_errors():
            for folder in (self.inbox, self.sources):
                folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def lock(self, say: Callable[[str], None], *, wait: bool = True) -> Iterator[None]:
        """Be the one process that writes the warehouse and publishes. A killed holder frees the lock."""
        self.create()
        lock = FileLock(self.state / "run.lock")
        with self._disk_errors():
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if not wait:
                    raise HomeBusy(f"Another run is using {self.root}.") from None
                say(f"Another run is using {self.root}; waiting for it to end.")
                lock.acquire()
            try:
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                with seal.watching(self.warehouse.path), kept_open.keeping(self.warehouse.path):
                    yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
                lock.release()

    def is_busy(self) -> bool:
        """Whether somebody holds the lock."""
        if not self.state.is_dir():
            return False
        try:
            with self._disk_errors(), suppress(Timeout), FileLock(self.state / "run.lock", blocking=False):
                return False
        except FreeMindError:  # who may only read the home can't tell
            return False
        return True

    @contextmanager
    def own_dagster(self) -> Iterator[None]:
        """Be the one long-lived user of Dagster's files: `freemind ui`, or whoever must delete them."""
        self.create()
        lock = FileLock(self.state / "ui.lock")
        with self._disk_errors():
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise HomeBusy(f"`freemind ui` is running on {self.root}. Stop it first.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise disk_error(self.root, error.strerror or str(error)) from error
