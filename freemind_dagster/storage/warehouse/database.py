"""The private warehouse, opened briefly: DuckDB allows one writing process or many readers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import duckdb

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage import files
from freemind_dagster.storage.versions import refuse_newer
from freemind_dagster.storage.warehouse import changes, kept_open, migrations, wide_rows
from freemind_dagster.storage.warehouse.connection import CONFIG, Db

Opener = Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]]

# The oldest file format, which every DuckDB client from 1.1 opens. A file keeps the format that it was made with.
_FORMAT = "v1.0.0"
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
    """Another way to connect than straight to the file."""
    patience: float = 300

    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def read(self) -> Iterator[Db]:
        with self._open(read_only=True) as db:
            yield db

    @contextmanager
    def write(self, *, roomy: bool = False) -> Iterator[Db]:
        """One transaction, for the holder of the home's lock. A `roomy` one may sort or update very wide rows."""
        with self._open(read_only=False, roomy=roomy) as db:
            db.execute("BEGIN")
            yield db
            with nullcontext() if roomy else wide_rows.saving(db):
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
            draft = self._draft()
            with draft.write() as db:
                migrations.migrate(db)
            draft.checkpoint()
            files.wal_of(self.path).unlink(missing_ok=True)
            files.move(draft.path, self.path)
            return
        with self.read() as db:
            found, old_clients_open_it = migrations.version_of(db), _has_oldest_format(db)
        refuse_newer(self.path, found, migrations.current_version())
        if found < migrations.current_version():
            with self.write(roomy=True) as db:
                migrations.migrate(db)
        if not old_clients_open_it:
            with self.write() as db:
                changes.mark_unpublished(db)
            self.compact()

    def checkpoint(self) -> None:
        """Fold the write-ahead log into the file and close it. It can then be copied or renamed alone."""
        with self._open(read_only=False) as db:
            db.execute("CHECKPOINT")
        self._close()

    def compact(self) -> None:
        """Write the live rows to a new file: deleted ones otherwise linger in free blocks."""
        draft = self._draft()
        with self._open(read_only=False, roomy=True) as db:
            source = db.value("SELECT current_database()")
            db.execute(f"ATTACH {files.sql_path(draft.path)} AS draft")
            try:
                db.execute(f'COPY FROM DATABASE "{source}" TO draft')
            finally:
                db.execute("DETACH draft")
        self.checkpoint()
        files.move(draft.path, self.path)

    def delete(self) -> None:
        self._close()
        self.path.unlink(missing_ok=True)
        files.wal_of(self.path).unlink(missing_ok=True)

    def _draft(self) -> "Warehouse":
        """An empty file beside this one."""
        draft = Warehouse(self.path.with_name("new-" + self.path.name))
        draft.delete()
        with draft._plain_errors():
            duckdb.connect(draft.path, config=CONFIG | {"storage_compatibility_version": _FORMAT}).close()
        return draft

    def _close(self) -> None:
        if keeper := kept_open.keeper_of(self.path):
            keeper.close()

    @contextmanager
    def _open(self, *, read_only: bool, roomy: bool = False) -> Iterator[Db]:
        keeper = None if self.opener else kept_open.keeper_of(self.path)
        with self._plain_errors(), ExitStack() as stack:
            if keeper and stack.enter_context(keeper.used(to_write=not read_only)):
                read_only = False
            db = Db(stack.enter_context(closing(self._connect(stack, read_only))))
            if keeper:
                keeper.keep(lambda: self._connect(stack, read_only))
            (wide_rows.make_room if roomy or not keeper else wide_rows.make_room_for_steps)(db)
            yield db

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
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


def _has_oldest_format(db: Db) -> bool:
    found = db.value("SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = current_database()")
    return str(found).startswith(_FORMAT)
