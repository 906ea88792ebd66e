"""Train the declared labels on what a home knows, and say how well they learn it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from freemind_dagster.agents.declared_local import learners
from freemind_dagster.classifier import metrics
from freemind_dagster.classifier.declared import training
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain.declarations import Chosen, Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.home import Home

_ENOUGH_TO_SCORE = 30
_ENOUGH_FOR_CHANCE = 100
_LEAST_KAPPA = 0.1


@dataclass(frozen=True)
class Learnt:
    examples: int
    """In `labels.toml`."""
    tweets: int
    """From reviews and labels files."""
    accuracy: float | None
    macro_f1: float | None
    """Both are on those tweets, cross-validated by author. None when they are too few."""
    model: str
    warning: str | None


def rehearse(
    home: Home, accounts: Accounts, declarations: Declarations, files: Mapping[str, Chosen], say: Say, *, force: bool
) -> tuple[dict[str, Learnt], list[Learner]]:
    """What the labels would learn with these `files` in the place of the home's. Nothing is stored."""
    local = tuple(label for label in declarations if label.by == "local")
    found = learners(home, accounts, local, say, files)
    taught = [one for one in found.values() if one.taught or any(one.examples.values())]
    return {one.label.name: _learnt(one, say, force=force) for one in taught}, taught


def _learnt(learner: Learner, say: Say, *, force: bool) -> Learnt:
    label, taught = learner.label, learner.taught
    accuracy = macro_f1 = None
    if len(taught) >= _ENOUGH_TO_SCORE:
        say(f"Cross-validating {label.name} on {len(taught):,} tweets")
        answers = ([one.value for one in taught], training.held_out(label, taught))
        truth, given = (np.array([label.names.index(value) for value in values]) for values in answers)
        accuracy, macro_f1 = metrics.accuracy(truth, given), metrics.macro_f1(truth, given)
        counts = metrics.confusion(truth, given, len(label.names)) / len(truth)
        chance = counts.sum(axis=0) @ counts.sum(axis=1)
        # Where nearly all tweets have one value, few are left to tell learning from chance.
        telling = len(taught) - np.bincount(truth).max() >= _ENOUGH_FOR_CHANCE
        if telling and not force and accuracy - chance < _LEAST_KAPPA * (1 - chance):
            raise InputError(
                f"A model agrees with these values of {label.name} little better than chance. Check that each id is "
                "on its values' row. Nothing was changed; --force learns them all the same."
            )
    examples = sum(len(value.examples) for value in label.answers)
    return Learnt(examples, len(taught), accuracy, macro_f1, learner.name, learner.warning)
