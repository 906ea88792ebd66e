"""Publishing: a checked copy of the warehouse is renamed over `freemind.duckdb`."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import duckdb

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage import files
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import publications
from freemind_dagster.storage.warehouse import changes, declared, invariants, kept_open, meta
from freemind_dagster.storage.warehouse.connection import IN_DAYS, Db
from freemind_dagster.storage.warehouse.database import Warehouse
from freemind_dagster.storage.warehouse.publication import seal
from freemind_dagster.storage.warehouse.publication.head_start import HeadStart
from freemind_dagster.storage.warehouse.schema import literal

# DuckDB rewrites one of its three 4 KiB headers at every checkpoint, so any saved change shows in them.
_HEADERS = 3 * 4096
# Up to this many tweets, checking every day costs no more than picking some out.
ALWAYS_CHECKED_WHOLE = 50_000


def publish(home: Home, head_start: HeadStart | None = None) -> Path | None:
    """Returns where the previous file was kept, if somebody had changed it or still could."""
    copy = Warehouse(home.scratch / home.published.name)
    home.warehouse.checkpoint()
    if head_start:
        head_start.move_to(copy.path)
    files.copy_over(home.warehouse.path, copy.path)
    with kept_open.keeping(copy.path):
        with copy.write() as db:
            _recheck(home, db)
            _dress(db)
        copy.checkpoint()
    with copy.path.open("rb") as file:
        publications.add(home.journal, _fingerprint(file))
    _return_stray_log(home)
    with _previous(home) as worth_keeping:
        kept = _keep(home) if worth_keeping else None
        files.move(copy.path, home.published)
    return kept


def _recheck(home: Home, db: Db) -> None:
    if faults := invariants.faults(db, _in_doubt(home, db)):
        raise FreeMindError(
            f"Nothing was published, because blocking checks fail: {'; '.join(faults)}. "
            "Run `freemind rebuild` to make the tables again from the sources and the journal."
        )
    seal.renew(home.warehouse.path)


def _in_doubt(home: Home, db: Db) -> Days | None:
    """The days that have not passed the checks as they now are. None for all of them."""
    if not seal.is_intact(home.warehouse.path):
        return None
    changed = changes.changed_days(db)
    tweets, on_them = db.rows(f"SELECT count(*), countif(day {IN_DAYS}) FROM deduped_tweets", days=changed)[0].values()
    return changed if tweets > max(ALWAYS_CHECKED_WHOLE, 4 * (on_them or 0)) else None


def is_readable(home: Home) -> bool:
    return home.published.exists() and not has_stray_log(home)


def has_stray_log(home: Home) -> bool:
    """A connection to an earlier version still writes its log under this name, and DuckDB can't replay it here."""
    if not files.wal_of(home.published).exists():
        return False
    try:
        duckdb.connect(home.published, read_only=True).close()
    except duckdb.Error as error:
        return "WAL" in str(error)
    return False


def _return_stray_log(home: Home) -> None:
    """It belongs to the version that was last kept for being open."""
    versions = sorted(home.kept.glob("*.duckdb"))
    if versions and has_stray_log(home) and not files.wal_of(versions[-1]).exists():
        shutil.move(files.wal_of(home.published), files.wal_of(versions[-1]))


def _dress(db: Db) -> None:
    meta.write(db, "unpublished", None)
    changes.mark_reported(db)
    for table in declared.tables(db).values():
        if not table.published:
            db.execute(f"DROP TABLE {table.name}")
            continue
        db.execute(f"COMMENT ON TABLE {table.name} IS {literal(table.description)}")
    # Only in the copy: in the warehouse, an index would slow every write down and serve no query.
    db.execute("CREATE INDEX tweets_enriched_labels ON tweets_enriched (categorie, sentiment, type_probleme)")


def _fingerprint(file: BinaryIO) -> str:
    return f"{os.fstat(file.fileno()).st_size}:{hashlib.sha256(file.read(_HEADERS)).hexdigest()}"


@contextmanager
def _previous(home: Home) -> Iterator[bool]:
    """Say whether the published file holds somebody's work, and keep new writers out until it is replaced."""
    has_log = files.wal_of(home.published).exists
    if not home.published.exists():
        yield has_log()
        return
    with home.published.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            open_for_writing = True  # whatever that connection saves later goes to this file
        else:
            open_for_writing = False
        yield open_for_writing or not publications.has(home.journal, _fingerprint(file)) or has_log()


def _keep(home: Home) -> Path:
    home.kept.mkdir(exist_ok=True)
    target = home.kept / f"{datetime.now(UTC):%Y%m%dT%H%M%S-%fZ}.duckdb"
    if home.published.exists():
        try:
            # A second name rather than a move, so that readers find a file at every moment.
            target.hardlink_to(home.published.resolve())
        except OSError:
            shutil.move(home.published, target)
    if files.wal_of(home.published).exists():
        shutil.move(files.wal_of(home.published), files.wal_of(target))
    return target
