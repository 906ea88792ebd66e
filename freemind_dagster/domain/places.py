"""The places of `data/places.toml`: their names, and the departments that each lies in."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from freemind_dagster.domain import bundle
from freemind_dagster.domain.flags import fold

_PREPOSITION = re.compile(r"dans (?:l’|les? |la )|en |à |au ")


@dataclass(frozen=True)
class Place:
    name: str
    where: str
    """Such as "dans l’Hérault"."""
    departments: frozenset[str]
    """Their numbers. A place that isn't listed stands for itself."""
    is_town: bool


@dataclass(frozen=True)
class Gazetteer:
    places: dict[str, Place]
    """By each name and department's number: towns first, then departments, then wider areas."""
    ambiguous: list[str]
    not_places: list[str]


@cache
def gazetteer() -> Gazetteer:
    file = tomllib.loads((bundle.DATA / "places.toml").read_text(encoding="utf-8"))
    places: dict[str, Place] = {}
    departments = {number: _entries(text) for region in file["regions"].values() for number, text in region.items()}
    for number, (_, *towns) in departments.items():
        places |= {name: _town(name, number) for name in towns}
    for number, (where, *_) in departments.items():
        place = _area(where, [number])
        places |= {place.name: place, number: place}
    for where, numbers in (
        *((where, _entries(text)) for where, text in file["areas"].items()),
        *file["regions"].items(),
    ):
        place = _area(where, numbers)
        places.setdefault(place.name, place)
    places |= {other: places[name] for other, name in file["other_names"].items()}
    return Gazetteer(places, _entries(file["ambiguous"]), _entries(file["not_places"]))


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",")]


def _town(name: str, department: str) -> Place:
    where = f"à {name}".replace("à Le ", "au ").replace("à Les ", "aux ")
    return Place(name, where, frozenset([department]), is_town=True)


def _area(where: str, numbers: Iterable[str]) -> Place:
    return Place(_PREPOSITION.sub("", where, count=1), where, frozenset(numbers), is_town=False)


def words(name: str) -> list[str]:
    """A name as it is looked for."""
    return re.findall("[a-z0-9]+", fold(name))


def place(name: str) -> Place:
    return gazetteer().places.get(name) or _town(name, name)


def where(name: str) -> str:
    return place(name).where


def departments(names: Iterable[str]) -> frozenset[str]:
    return frozenset(number for name in names for number in place(name).departments)
