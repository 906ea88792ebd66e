"""How a home stands, and whether it needs a person. It takes no lock and changes nothing."""

import time
from dataclasses import dataclass, field
from datetime import date, datetime

from freemind_dagster.domain.progress import counted
from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.pipeline.lifecycle import recovery
from freemind_dagster.pipeline.lifecycle.feed import status as feed_status
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import runs
from freemind_dagster.storage.queries import standing

# The sensor reads a file within a minute.
_OVERDUE_SECONDS = 600


@dataclass(frozen=True)
class Status:
    running: bool = False
    last_run: RunRecord | None = None
    newest_tweet: datetime | None = None
    waiting_days: list[date] = field(default_factory=list)
    """Changed and not published. Unknown, and so empty, while a run holds the warehouse."""
    waiting_files: list[str] = field(default_factory=list)
    """In the inbox, and not read yet."""
    refused_files: list[tuple[str, str]] = field(default_factory=list)
    """Each one's name, and the cause."""
    last_run_failed: bool = False
    """And its work is still to do."""
    inbox_unwatched: bool = False
    unfinished: str | None = None
    feed: feed_status.FeedStatus | None = None
    """None for a home that has no token and has never polled."""
    undelivered: list[str] = field(default_factory=list)
    """Each address that refused its last alert."""

    @property
    def problems(self) -> list[str]:
        """What needs a person, each with the next step."""
        found = [
            f"{name} was refused: {cause} Mend it, or take it out of the inbox." for name, cause in self.refused_files
        ]
        if self.unfinished:
            found.append(self.unfinished)
        elif self.last_run_failed:
            found.append("The last run did not publish. `freemind run` tries again, and says why if it fails.")
        elif self.waiting_days and not self.running:
            found.append(f"{counted(len(self.waiting_days), 'changed day')} not published. Run `freemind run`.")
        if self.inbox_unwatched:
            found.append("Nothing is reading the inbox. Start `freemind ui`, or run `freemind run`.")
        return found + self.undelivered + (self.feed.problems if self.feed else [])


def of(settings: Settings) -> Status:
    home = Home(settings.home)
    options, running = importing.read_options(settings), home.is_busy()
    new = inbox.new_files(home, options)
    arrived = [path.stat().st_ctime for path in new if path.exists()]
    last_run = runs.last(home.journal) if home.exists() else None
    tables = standing.read(home)
    undone = bool(tables.waiting_days) or tables.unpublished
    return Status(
        running=running,
        last_run=last_run,
        newest_tweet=tables.newest_tweet,
        waiting_days=tables.waiting_days,
        waiting_files=[file.name for file in new.values()],
        refused_files=list(inbox.refused(home, options).items()),
        last_run_failed=bool(last_run and last_run.status != "published" and undone and not running),
        unfinished=None if running else recovery.unfinished(home),
        inbox_unwatched=not running and any(time.time() - at > _OVERDUE_SECONDS for at in arrived),
        feed=feed_status.of(settings),
        undelivered=alerting.problems(settings),
    )
