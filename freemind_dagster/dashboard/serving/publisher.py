"""Takes decisions to `freemind.duckdb` while the dashboard is served, whether or not a tab is open."""

from collections.abc import Mapping
from dataclasses import dataclass

from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import brief_records, case_actions, reviews
from freemind_dagster.storage.queries import current_tables

# Publishing copies the whole database, so it waits for a pause in the reviewing, but not for ever.
QUIET_SECONDS = 15
MOST_SECONDS = 120
RETRY_SECONDS = 300


@dataclass
class Publisher:
    home: Home
    variables: Mapping[str, str]
    _seen: tuple[int, ...] = (0, 0, 0)
    _first_change: float | None = None
    _last_change: float = 0
    _launched: float | None = None

    def tick(self, now: float) -> None:
        if not self.home.exists():
            return
        job = jobs.publication(self.home)
        status = job.status()
        failed = status is not None and not status.running and status.exit_code != 0
        retry = failed and self._launched is not None and now - self._launched >= RETRY_SECONDS
        latest = tuple(records.last_id(self.home.journal) for records in (reviews, brief_records, case_actions))
        if latest != self._seen:
            self._seen, self._last_change = latest, now
            self._first_change = now if self._first_change is None else self._first_change
        due = self._first_change is not None and (
            now - self._last_change >= QUIET_SECONDS or now - self._first_change >= MOST_SECONDS
        )
        if (due or retry) and not (status and status.running):
            self._first_change, self._launched = None, now
            if failed or current_tables.unpublished_days(self.home):
                job.start(self.variables)

    def part(self) -> None:
        if self.home.exists() and current_tables.unpublished_days(self.home):
            jobs.publication(self.home, parting=True).start(self.variables)
