"""A label declared in a `labels.toml`: `service` and `motif`, which ship, and those that a team adds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.flags import fold

SHIPPED = ("service", "motif")
STEP_PREFIX = "labels_"

Chosen = Mapping[str, str]
"""A value for some of the declared labels, by label."""


@dataclass(frozen=True)
class DeclaredValue:
    name: str
    means: str
    examples: tuple[str, ...] = ()
    title: str = ""
    was: tuple[str, ...] = ()
    """Its earlier names, whose reviews it takes over."""
    useful: bool = True
    """If not, only a tweet that is not useful has it."""

    @property
    def french(self) -> str:
        return self.title or _in_words(self.name)


@dataclass(frozen=True)
class Declaration:
    name: str
    question: str
    default: str
    """For a tweet that is not useful."""
    values: tuple[DeclaredValue, ...]
    by: Literal["local", "llm"] = "local"
    title: str = ""
    was: tuple[str, ...] = ()

    @property
    def french(self) -> str:
        return self.title or _in_words(self.name)

    @property
    def step(self) -> str:
        """Also its asset's name, and its table's."""
        return STEP_PREFIX + self.name

    @property
    def confidence(self) -> str:
        """The column of `tweets_enriched` beside the label's own."""
        return f"{self.name}_confidence"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(value.name for value in self.values)

    @property
    def answers(self) -> tuple[DeclaredValue, ...]:
        """What a useful tweet can have."""
        return tuple(value for value in self.values if value.useful)

    @property
    def definition(self) -> str:
        """Changes with all that shapes a labeller's answers, and with nothing else."""
        return digest([self.question, [[value.name, value.means, value.examples] for value in self.answers]])[:12]

    @property
    def today(self) -> dict[str, str]:
        """Each value's name, by any name that it has had."""
        return {name: value.name for value in self.values for name in (*value.was, value.name)}

    def recorded_in(self, chosen: Chosen) -> str | None:
        """The value as a person chose it, under any of this label's names. It may no longer be declared."""
        return next((chosen[name] for name in (self.name, *self.was) if name in chosen), None)

    def chosen_in(self, chosen: Chosen) -> str | None:
        """The same under today's name, or None while that value is not declared."""
        return self.today.get(self.recorded_in(chosen) or "")

    def parse(self, text: str) -> str | None:
        """The value that somebody means: `Panne prolongée` is `panne_prolongee`."""
        return ({as_name(value.french): value.name for value in self.values} | self.today).get(as_name(text))


Declarations = tuple[Declaration, ...]


def named(declarations: Declarations, name: str) -> Declaration:
    for declaration in declarations:
        if declaration.name == name:
            return declaration
    raise InputError(f"There is no label {name!r}. Choose from {', '.join(one.name for one in declarations)}.")


def as_name(text: str) -> str:
    return "_".join(fold(text).replace("-", " ").replace("'", " ").split())


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()
