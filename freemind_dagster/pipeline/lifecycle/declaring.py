"""Bringing the warehouse level with `labels.toml`."""

from collections import Counter
from collections.abc import Iterator

from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.settings import Settings
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.warehouse import changes, declared
from freemind_dagster.storage.warehouse.steps import declared_labels


def follow(home: Home, settings: Settings, say: Say) -> None:
    """Needs the home's lock. The days that a label now lacks are marked as changed."""
    declarations = labels_toml.load(home.root)
    with home.warehouse.read() as db:
        edited = declared.of(db) != declarations
    if edited:
        with home.warehouse.write() as db:
            declared_labels.follow(db, declarations)
        for warning in _set_aside(home, declarations):
            say(f"Warning: {warning}")
    for label in declarations:
        if label.by == "llm" and settings.backend != "local":
            with home.warehouse.read() as db:
                days = declared_labels.days_stood_in(db, label)
            if days:
                with home.warehouse.write() as db:
                    changes.step_started(db, label.step, days)


def _set_aside(home: Home, declarations: Declarations) -> Iterator[str]:
    """The reviews that name a label or a value that is no longer declared."""
    labels = {name: label for label in declarations for name in (label.name, *label.was)}
    counts: Counter[tuple[str, str]] = Counter()
    for chosen in given_labels.declared_in_reviews(home.journal).values():
        for name, value in chosen.items():
            if name not in labels:
                counts[f"the label {name}", name] += 1
            elif labels[name].chosen_in(chosen) is None:
                counts[f"the value {value} of {labels[name].name}", value] += 1
    for (what, name), count in counts.items():
        yield (
            f"{labels_toml.NAME} no longer declares {what}. What was decided for {counted(count, 'tweet')} is kept, "
            f'and applies again if it comes back, or to its successor once that has was = ["{name}"].'
        )
