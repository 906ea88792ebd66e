"""Each declared label's model, trained when what it learns from has changed. Nothing here loads numpy until then."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.store import write_atomically
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.declarations import SHIPPED, Declaration
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.storage import labels_toml

ENOUGH = 50
"""The examples that a value needs for its answers to be trusted. docs/own-labels.md has the measures."""


def shipped_file(label: str) -> Path:
    return DATA / "model" / f"{label}.npz"


@cache
def _release() -> str:
    """Changes with the corpus and the features that the shipped models were made from."""
    return hashlib.sha256(b"".join(shipped_file(label).read_bytes() for label in SHIPPED)).hexdigest()


@dataclass(frozen=True)
class Learner:
    """A label with all that it learns from, which names its model before that is trained."""

    label: Declaration
    taught: Sequence[Lesson]
    folder: Path | None
    """Where to keep a trained model."""
    say: Say
    brand: Brand = FREE

    @cached_property
    def name(self) -> str:
        taught = [[one.question.full_text, one.question.ctx_before, one.value] for one in self.taught]
        brand = [self.brand.key] if self.brand.key else []
        return f"local-{digest([_release(), self.label.name in SHIPPED, self.label.definition, taught, *brand])[:8]}"

    @cached_property
    def examples(self) -> dict[str, int]:
        """How many the team has given each value."""
        given = [lesson.value for lesson in self.taught]
        return {value.name: len(value.examples) + given.count(value.name) for value in self.label.answers}

    @cached_property
    def warning(self) -> str | None:
        """Why its answers are not to be trusted, if they are not."""
        if self.label.by == "llm":
            return (
                f'{self.label.name} has by = "llm", and there is no LLM, so the built-in labeller answered. '
                "A run with --backend ollama or openai replaces such answers."
            )
        in_corpus = {self.label.today[name] for name in self._shipped.names} if self._shipped else set()
        few = [f"{name} has {n}" for name, n in self.examples.items() if n < ENOUGH and name not in in_corpus]
        if not few:
            return None
        return (
            f"{self.label.name} has too few examples to be trusted: {', '.join(few)}. Give each value {ENOUGH} or "
            f"more, in {labels_toml.NAME} or by reviewing tweets."
        )

    @cached_property
    def content(self) -> bytes:
        """What `DeclaredModel.from_bytes` takes."""
        if self._shipped and self._shipped.definition == self.label.definition and not self.taught:
            return shipped_file(self.label.name).read_bytes()
        if kept := self._kept():
            return kept
        from freemind_dagster.classifier.declared.training import train

        self.say(f"Training {self.label.name} on {counted(sum(self.examples.values()), 'example')} of yours")
        values = (replace(one, examples=tuple(map(self.brand.as_free, one.examples))) for one in self.label.values)
        content = train(replace(self.label, values=tuple(values)), self.taught).to_bytes()
        if self.folder:
            with suppress(OSError):  # who may only read the home trains again next time
                for older in self.folder.glob(f"{self.label.name}-*.npz"):
                    older.unlink(missing_ok=True)
                write_atomically(self._file(self.folder), content)
        return content

    @property
    def _shipped(self) -> Declaration | None:
        return next((one for one in labels_toml.shipped() if one.name == self.label.name), None)

    def _file(self, folder: Path) -> Path:
        return folder / f"{self.label.name}-{self.name}.npz"

    def _kept(self) -> bytes | None:
        """A file that is lost or damaged is simply made again."""
        with suppress(OSError, EOFError, zipfile.BadZipFile, zlib.error):
            if self.folder:
                content = self._file(self.folder).read_bytes()
                return None if zipfile.ZipFile(io.BytesIO(content)).testzip() else content
        return None
