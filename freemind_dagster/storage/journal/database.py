"""The journal: an append-only SQLite file for what can't be recomputed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage.journal.migrations import MIGRATIONS
from freemind_dagster.storage.versions import refuse_newer

_BUSY_SECONDS = 60


class Journal:
    """Opens the file on demand. Each kind of entry has a module that holds its SQL."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A connection in autocommit mode, on a journal of the current version."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                self._migrate(db)
                yield db
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise FreeMindError(
                f"The journal {self.path} can't be used: {error}. Check the disk's free space and the folder's "
                "permissions. If the file is damaged, restore it from a backup."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connect() as db, _exclusive(db):
            yield db

    def _migrate(self, db: sqlite3.Connection) -> None:
        if _version(db) == len(MIGRATIONS):
            return
        refuse_newer(self.path, _version(db), len(MIGRATIONS))
        db.execute("PRAGMA journal_mode = WAL")
        with _exclusive(db):
            # Read again under the lock: another process may have got there first.
            for statements in MIGRATIONS[_version(db) :]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def _exclusive(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
