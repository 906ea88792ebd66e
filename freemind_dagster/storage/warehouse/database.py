"""The private warehouse, opened briefly: DuckDB allows one writing process or many readers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage import files
from freemind_dagster.storage.versions import refuse_newer
from freemind_dagster.storage.warehouse import migrations, wide_rows
from freemind_dagster.storage.warehouse.connection import CONFIG, Db

Opener = Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]]

_LOCKED = "Could not set lock"
_DISK_FAULTS = ("No space left", "quota", "File too large", "Read-only file", "Permission denied")


class WarehouseBusy(FreeMindError):
    """Another process has kept the warehouse open for longer than we wait."""


class WarehouseDamaged(FreeMindError):
    """The file can't be read as FreeMind left it."""


@dataclass(frozen=True)
class Warehouse:
    path: Path
    opener: Opener | None = None
    """How a Dagster run connects. Without one, straight to the file."""
    patience: float = 300

    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def read(self) -> Iterator[Db]:
        with self._open(read_only=True) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Db]:
        """One transaction. Only for the process that holds the home's run lock."""
        with self._open(read_only=False) as db:
            db.execute("BEGIN")
            yield db
            db.execute("COMMIT")

    def version(self) -> int:
        if not self.exists():
            return 0
        with self.read() as db:
            found = migrations.version_of(db)
        refuse_newer(self.path, found, migrations.current_version())
        return found

    def is_current(self) -> bool:
        return self.version() == migrations.current_version()

    def upgrade(self) -> None:
        """Create the file or bring it to the current version."""
        if not self.exists():
            # Made aside, as a file cut short in its first moments could never be opened again.
            draft = Warehouse(self.path.with_name("new-" + self.path.name))
            draft.delete()
            with draft.write() as db:
                migrations.migrate(db)
            draft.checkpoint()
            files.wal_of(self.path).unlink(missing_ok=True)
            files.move(draft.path, self.path)
        elif not self.is_current():
            with self.write() as db:
                migrations.migrate(db)

    def checkpoint(self) -> None:
        """Fold the write-ahead log into the file, which can then be copied alone."""
        with self._open(read_only=False) as db:
            db.execute("CHECKPOINT")

    def compact(self) -> None:
        """Write the live rows to a new file: deleted ones otherwise linger in free blocks."""
        draft = Warehouse(self.path.with_name("new-" + self.path.name))
        draft.delete()
        self.checkpoint()
        with self._open(read_only=False) as db:
            source = db.value("SELECT current_database()")
            db.execute(f"ATTACH {files.sql_path(draft.path)} AS draft")
            db.execute(f'COPY FROM DATABASE "{source}" TO draft')
            db.execute("DETACH draft")
        files.move(draft.path, self.path)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        files.wal_of(self.path).unlink(missing_ok=True)

    @contextmanager
    def _open(self, *, read_only: bool) -> Iterator[Db]:
        try:
            with ExitStack() as stack:
                # Dagster's resource leaves its connection open after an exception, so close it here.
                db = Db(stack.enter_context(closing(self._connect(stack, read_only))))
                wide_rows.make_room(db)
                yield db
        except duckdb.Error as error:
            if any(fault in str(error) for fault in _DISK_FAULTS):
                raise files.disk_error(self.path, str(error)) from error
            if isinstance(error, duckdb.IOException | duckdb.SerializationException | duckdb.CatalogException):
                raise WarehouseDamaged(
                    f"The warehouse {self.path} can't be read: {str(error).splitlines()[0]} "
                    "Run `freemind rebuild` to make it again from the sources and the journal."
                ) from error
            raise

    def _connect(self, stack: ExitStack, read_only: bool) -> duckdb.DuckDBPyConnection:
        # Imported here, as most commands load this module and read the published file only.
        from tenacity import RetryError, Retrying, retry_if_exception, stop_after_delay, wait_fixed

        def connect() -> duckdb.DuckDBPyConnection:
            if self.opener:
                return stack.enter_context(self.opener())
            return duckdb.connect(self.path, read_only=read_only, config=CONFIG)

        locked = retry_if_exception(lambda error: isinstance(error, duckdb.IOException) and _LOCKED in str(error))
        try:
            return Retrying(retry=locked, wait=wait_fixed(0.05), stop=stop_after_delay(self.patience))(connect)
        except RetryError as gave_up:
            error = gave_up.last_attempt.exception()
            raise WarehouseBusy(
                f"Another process keeps {self.path} open. Close it, and query freemind.duckdb instead. {error}"
            ) from error
