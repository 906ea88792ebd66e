"""A throwaway copy of a home, made while a run may be working in it."""

import shutil
import sqlite3
from contextlib import closing

from freemind_dagster.storage.files import wal_of
from freemind_dagster.storage.home import Home


def copy_home(home: Home, copy: Home) -> Home:
    """The databases are copied. Files that are only read, or replaced whole, are linked."""
    copy.create()
    if home.warehouse.exists():
        with home.warehouse.read():  # keeps a run from writing meanwhile
            if wal_of(home.warehouse.path).exists():
                shutil.copyfile(wal_of(home.warehouse.path), wal_of(copy.warehouse.path))
            shutil.copyfile(home.warehouse.path, copy.warehouse.path)  # last: closing it releases the lock
    if home.journal.path.exists():
        with home.journal.connect() as db, closing(sqlite3.connect(copy.journal.path)) as target:
            db.backup(target)
    for file in (*home.inbox.glob("*"), *home.sources.glob("*"), *home.root.glob("*.toml"), home.models):
        if file.exists():
            (copy.root / file.relative_to(home.root)).symlink_to(file)
    return copy
