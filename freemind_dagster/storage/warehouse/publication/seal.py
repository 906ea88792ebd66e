"""Whether only FreeMind has written the warehouse since all of it was checked. If so, unchanged days still pass."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from freemind_dagster.storage import files

_intact: set[Path] = set()


@contextmanager
def watching(path: Path) -> Iterator[None]:
    """Only for the holder of the home's lock. A holder that is killed leaves a seal that no longer fits."""
    seal, found = path.with_suffix(".seal"), None
    with suppress(OSError):
        found = seal.read_bytes()
        if found == _imprint(path):
            _intact.add(path)
    try:
        yield
    finally:
        if is_intact(path):
            _intact.discard(path)
            with suppress(OSError):
                if (imprint := _imprint(path)) != found:
                    seal.write_bytes(imprint)


def is_intact(path: Path) -> bool:
    return path in _intact


def renew(path: Path) -> None:
    _intact.add(path)


def break_open(path: Path) -> None:
    _intact.discard(path)


def _imprint(path: Path) -> bytes:
    found = [file.stat() for file in (path, files.wal_of(path)) if file.exists()]
    return repr([(one.st_ino, one.st_size, one.st_ctime_ns) for one in found]).encode()
