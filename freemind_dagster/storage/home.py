"""A user's home folder: where each thing lives."""

from dataclasses import dataclass
from pathlib import Path

from freemind_dagster.storage.journal import Journal


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def models(self) -> Path:
        return self.state / "models"

    @property
    def journal(self) -> Journal:
        return Journal(self.state / "journal.sqlite")
