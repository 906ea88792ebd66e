"""Publishing writes a copy of the warehouse to disk, most of which is the last publication over again.

So a run copies that while its steps work, and publishing writes only what differs.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path

from freemind_dagster.storage.home import Home

# A commit waits for whatever else is being flushed, so little is at a time.
_FLUSHED_AT_ONCE = 16 * 2**20


class HeadStart:
    """Only for the holder of the home's lock, who must close it."""

    def __init__(self, home: Home) -> None:
        self._file, self._stopping = home.scratch / "head-start", threading.Event()
        self._thread = threading.Thread(target=self._copy, args=(home.published,), daemon=True)
        self._thread.start()

    def move_to(self, target: Path) -> None:
        """As far as it got. There may be nothing."""
        self.close()
        with suppress(FileNotFoundError):
            self._file.replace(target)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _copy(self, source: Path) -> None:
        with suppress(OSError), source.open("rb") as old, self._file.open("wb") as new:
            while not self._stopping.is_set() and (piece := old.read(_FLUSHED_AT_ONCE)):
                new.write(piece)
                os.fsync(new.fileno())
