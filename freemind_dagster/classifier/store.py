"""A home's trained models, and which one is current. Nothing here loads numpy until weights are asked for.

A model is named after its weights. In the models folder, `NAME.npz` holds them and `NAME.json` the record of
their training. `current` holds a name; without it, the model that ships with FreeMind is used.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import AwareDatetime, BaseModel, ValidationError

from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.errors import FreeMindError, InputError

if TYPE_CHECKING:
    from freemind_dagster.classifier.model import Model

SHIPPED = "shipped"
"""Stands for the shipped model wherever a name is asked for, as its own name changes with a release."""
SHIPPED_FILE = DATA / "model" / "shipped.npz"

_NAME = re.compile(r"local-[0-9a-f]{8}")


def _name_of(content: bytes) -> str:
    return f"local-{hashlib.sha256(content).hexdigest()[:8]}"


class Version(BaseModel):
    """The record of a model trained in a home."""

    name: str
    created_at: AwareDatetime
    previous: str
    """The model that was current when this one was saved."""
    tweet_ids: frozenset[str]
    """The tweets whose labels it learnt. Figures measured on them flatter it."""
    figures: dict[str, float | None]


@dataclass(frozen=True)
class SavedModel:
    """A model's name, and its weights on demand."""

    name: str
    path: Path

    def load(self) -> "Model":
        return self._read()[1]

    def content(self) -> bytes:
        """What `Model.from_bytes` takes, for a process that can't read the file."""
        return self._read()[0]

    def _read(self) -> tuple[bytes, "Model"]:
        from freemind_dagster.classifier.model import parsed

        try:
            content = self.path.read_bytes()
            if _name_of(content) != self.name:
                raise ValueError("the file was changed or damaged")
            return content, parsed(content)
        except (OSError, ValueError) as error:
            raise FreeMindError(
                f"The model {self.path} can't be used: {error}. Train again, or go back to the shipped model by "
                "deleting the file `current` in the home's state/models folder."
            ) from error


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash the file is whole, either old or new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@dataclass(frozen=True)
class ModelStore:
    """The folder need not exist, and only `save` and `use` create it. No model is ever deleted."""

    folder: Path

    def versions(self) -> list[Version]:
        """The models trained in this home, oldest first."""
        found = [self._read(path) for path in self.folder.glob("local-*.json")]
        return sorted(found, key=lambda version: version.created_at)

    def current(self) -> SavedModel:
        return self.get(self._current_name())

    def get(self, name: str) -> SavedModel:
        """A model of this home, or the shipped one."""
        if self._has(name):
            return SavedModel(name, self.folder / f"{name}.npz")
        shipped = SavedModel(_name_of(SHIPPED_FILE.read_bytes()), SHIPPED_FILE)
        if name in (SHIPPED, shipped.name):
            return shipped
        names = ", ".join([SHIPPED, *(version.name for version in self.versions())])
        raise InputError(f"There is no model {name!r} in {self.folder}. Choose one of: {names}.")

    def trained_on(self, name: str) -> frozenset[str]:
        """The ids of the tweets that a model learnt from. Empty for any model that was not trained in this home."""
        return self._read(self.folder / f"{name}.json").tweet_ids if self._has(name) else frozenset()

    def save(self, model: "Model", tweet_ids: Iterable[str], figures: Mapping[str, float] | None = None) -> Version:
        """Keep a model, without making it current. Saving the same weights again keeps their first record."""
        content = model.to_bytes()
        name = _name_of(content)
        record = self.folder / f"{name}.json"
        write_atomically(self.folder / f"{name}.npz", content)
        if not record.exists():  # written last: a model without its record was never saved
            version = Version(
                name=name,
                created_at=datetime.now(UTC),
                previous=self._pointer(),
                tweet_ids=frozenset(tweet_ids),
                figures=dict(figures or {}),
            )
            write_atomically(record, version.model_dump_json().encode())
        return self._read(record)

    def use(self, name: str) -> SavedModel:
        """Make a model current, once it is known to load."""
        saved = self.get(name)
        saved.load()
        write_atomically(self.folder / "current", (SHIPPED if saved.path == SHIPPED_FILE else name).encode())
        return saved

    def roll_back(self) -> SavedModel:
        """Go back to the model that was current when the current one was saved."""
        name = self._current_name()
        if name == SHIPPED:
            raise InputError("The shipped model is in use, so there is no earlier one to go back to.")
        return self.use(self._read(self.folder / f"{name}.json").previous)

    def _has(self, name: str) -> bool:
        return bool(_NAME.fullmatch(name)) and (self.folder / f"{name}.json").exists()

    def _pointer(self) -> str:
        try:
            return (self.folder / "current").read_text(encoding="utf-8", errors="replace").strip()
        except FileNotFoundError:
            return SHIPPED

    def _current_name(self) -> str:
        name = self._pointer()
        if name != SHIPPED and not self._has(name):
            raise FreeMindError(
                f"{self.folder / 'current'} names the model {name!r}, which is not in that folder. "
                "Restore the model, or delete that file to use the shipped one."
            )
        return name

    @staticmethod
    def _read(record: Path) -> Version:
        try:
            return Version.model_validate_json(record.read_bytes())
        except (OSError, ValidationError) as error:
            raise FreeMindError(f"The record {record} can't be read. Restore it, or move it away.") from error
