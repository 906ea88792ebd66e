"""File operations that must survive a crash."""

import hashlib
import os
from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage.warehouse.schema import literal

_PIECE = 256 * 1024


def move(source: Path, target: Path) -> None:
    """Rename over `target`, durably: after a power cut it is the old file or the whole new one."""
    _sync(source)
    source.replace(target)
    _sync(target.parent)


def copy_over(source: Path, target: Path) -> None:
    """Make `target` a copy, writing only the pieces of it that differ."""
    target.touch()
    with source.open("rb", buffering=0) as old, target.open("r+b") as new:
        while piece := old.read(_PIECE):
            if (found := new.read(len(piece))) != piece:
                new.seek(-len(found), os.SEEK_CUR)
                new.write(piece)
        new.truncate()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def wal_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def sql_path(path: Path) -> str:
    """For the statements in which DuckDB takes no parameter."""
    return literal(str(path))


def sql_parquet(path: Path) -> str:
    """DuckDB expands wildcards in a path and finds columns in it, and a folder's name may look like either."""
    pattern = "".join(f"[{char}]" if char in "*?[" else char for char in str(path))
    return f"read_parquet({literal(pattern)}, hive_partitioning = false)"


def disk_error(path: Path | str, cause: str) -> FreeMindError:
    return FreeMindError(
        f"Can't write to {path}: {cause.splitlines()[0].rstrip('.')}. Check the disk's free space and the folder's "
        "permissions, then run again. What was already published is intact."
    )
