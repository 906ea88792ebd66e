"""Starts a run for the files that were uploaded during another, whether or not a tab is open."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import inbox, inbox_choices
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal.inbox_files import InboxFile


@dataclass
class UploadQueue:
    home: Home
    options: ReadOptions
    variables: Mapping[str, str]
    _tried: set[InboxFile] = field(default_factory=set)
    """A run that fails before it reads the inbox is not started over and over."""

    def tick(self) -> None:
        new = inbox.new_files(self.home, self.options)
        uploaded = {version for path, version in new.items() if inbox_choices.of(path) is not None}
        if uploaded - self._tried and jobs.run(self.home).start(self.variables):
            self._tried = uploaded
