"""What the home keeps of each imported file: a byte copy, and the rows that were read from it.

The rows are what fills the warehouse, so a reader that changes never changes an import. A file that held forgotten
rows keeps only its other rows, and no copy.
"""

from pathlib import Path

from freemind_dagster.storage import files, parsed_rows
from freemind_dagster.storage.home import Home


def every(home: Home) -> set[str]:
    return {file.name.partition(".")[0] for file in home.sources.iterdir()}


def rows_of(home: Home, sha256: str) -> Path:
    _, redacted = home.source_files(sha256)
    return redacted if redacted.exists() else _whole_rows(home, sha256)


def whole_copy(home: Home, sha256: str) -> Path | None:
    """The byte copy, unless it is missing or damaged."""
    copy, _ = home.source_files(sha256)
    return copy if copy.exists() and files.sha256(copy) == sha256 else None


def files_of(home: Home, sha256: str) -> list[Path]:
    return [file for file in (*home.source_files(sha256), _whole_rows(home, sha256)) if file.exists()]


def is_gone(home: Home, sha256: str) -> bool:
    return not files_of(home, sha256)


def can_fill(home: Home, sha256: str) -> bool:
    """Whether its rows are whole, or can be read again."""
    has_copy = not is_redacted(home, sha256) and whole_copy(home, sha256) is not None
    return has_copy or parsed_rows.is_whole(rows_of(home, sha256))


def is_redacted(home: Home, sha256: str) -> bool:
    return home.source_files(sha256)[1].exists()


def is_half_redacted(home: Home, sha256: str) -> bool:
    """Whether `keep_redacted` was cut short."""
    return is_redacted(home, sha256) and any(file.exists() for file in _unredacted(home, sha256))


def keep_copy(home: Home, sha256: str, copy: Path) -> None:
    files.move(copy, home.source_files(sha256)[0])


def keep_rows(home: Home, sha256: str, rows: Path) -> None:
    files.move(rows, _whole_rows(home, sha256))


def keep_redacted(home: Home, sha256: str, rows: Path) -> None:
    files.move(rows, home.source_files(sha256)[1])
    for file in _unredacted(home, sha256):
        file.unlink(missing_ok=True)


def delete(home: Home, sha256: str) -> None:
    for file in files_of(home, sha256):
        file.unlink()


def _whole_rows(home: Home, sha256: str) -> Path:
    return home.sources / f"{sha256}.rows.parquet"


def _unredacted(home: Home, sha256: str) -> tuple[Path, Path]:
    return home.source_files(sha256)[0], _whole_rows(home, sha256)
