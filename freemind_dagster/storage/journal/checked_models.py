"""The models that `doctor --quality` has scored in this home."""

from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal

_EVENT = "model_checked"


def add(journal: Journal, backend: str, model: str) -> None:
    with events.log(journal) as log:
        log.add(_EVENT, f"{backend} {model}", {})


def holds(journal: Journal, backend: str, model: str) -> bool:
    with events.log(journal) as log:
        return bool(log.read(_EVENT, f"{backend} {model}"))
