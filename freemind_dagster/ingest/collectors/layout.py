"""Which collector wrote a header, and so where each column of a tweet is in a row."""

import ast
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from freemind_dagster.domain.tweet import MAIN_COLUMNS, REQUIRED_COLUMNS, Tweet
from freemind_dagster.ingest.collectors import maps
from freemind_dagster.ingest.collectors.maps import Collector
from freemind_dagster.ingest.notes import storable
from freemind_dagster.ingest.tables.header import name_key

COLUMNS = [column for column in Tweet.model_fields if column != "extra"]
NEEDED = ("created_at", "full_text")
_LONGEST_NAME = 500
_FREE_TEXTS = ("full_text", "name", "media", "media_tags", "metadata")

Values = dict[str, str | None]


class Source(NamedTuple):
    """A column of the file, and the steps to take inside its JSON."""

    column: str
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    collector: Collector
    paths: Mapping[str, tuple[str, ...]]
    ambiguous: Mapping[str, list[str]]
    absent: list[str]
    """Columns that the user named and the file lacks."""
    time_of_day: str | None = None

    @property
    def missing(self) -> list[str]:
        return [column for column in NEEDED if column not in self.paths and column not in self.ambiguous]

    @property
    def fits(self) -> bool:
        return not (self.missing or self.ambiguous or self.absent)

    def sources(self, columns: Iterable[str]) -> dict[str, list[Source]]:
        """For each column of a tweet, those of its paths that a row with these columns can hold."""
        names = _by_key(columns)
        found = {
            target: [source for path in paths if (source := _source(path, names))]
            for target, paths in self.paths.items()
        }
        return {target: sources for target, sources in found.items() if sources}


def layout_of(columns: Iterable[str], chosen: Mapping[str, str], collector: Collector | None = None) -> Layout:
    """The user's choice comes first, then the collector's map, then the usual names."""
    names = _by_key(columns)
    collector = collector or next((each for each in maps.COLLECTORS if _is_marked(each, names)), maps.ANY_TABLE)
    paths = {target: tuple(listed.split()) for target, listed in collector.paths.items()}
    paths |= {target: (path,) if path else () for target, path in chosen.items()}
    taken = {name_key(path) for listed in paths.values() for path in listed}
    ambiguous = {}
    for target in COLUMNS:
        if target in chosen or paths.get(target) == ():
            continue
        groups = (target,) if collector is maps.EXPORTER else maps.USUAL_NAMES.get(target, (target,))
        usual = next((found for group in groups if (found := _among(group, names, taken))), [])
        if len(usual) == 1:
            paths[target] = (*paths.get(target, ()), *usual)
        elif usual and target in REQUIRED_COLUMNS and target not in paths:
            ambiguous[target] = usual
        elif not usual and collector is not maps.ANY_TABLE and target == "created_at":
            paths.setdefault(target, (target,))  # left out of the request, and taken from the id
    clocks = _among(maps.TIMES_OF_DAY, names, {name_key(path) for listed in paths.values() for path in listed})
    return Layout(
        collector,
        {target: listed for target, listed in paths.items() if listed},
        ambiguous,
        absent=[path for path in chosen.values() if path and not _source(path, names)],
        time_of_day=clocks[0] if len(clocks) == 1 and collector is maps.ANY_TABLE else None,
    )


def recognised(columns: Iterable[str]) -> int:
    """How many of these are a usual name."""
    return len(_by_key(columns).keys() & _USUAL_KEYS)


def values_at(sources: Mapping[str, list[Source]], row: Values) -> Values:
    """Each target's first value. A cell that is empty counts only if no other has one."""
    parsed: dict[str, Any] = {}
    values: Values = {}
    for target, candidates in sources.items():
        for column, steps in candidates:
            cell = row.get(column)
            if cell and steps:
                if column not in parsed:
                    parsed[column] = _parsed(cell)
                cell = _member(parsed[column], steps)
            elif cell and cell[0] == "{" and target not in _FREE_TEXTS:
                continue  # such as `retweeted_status`, when it is the whole tweet
            if cell is not None and values.get(target) in (None, "", "null"):
                values[target] = cell
                if cell not in ("", "null"):
                    break
    return values


_USUAL_KEYS = {
    name_key(name) for target in MAIN_COLUMNS for group in maps.USUAL_NAMES[target] for name in group.split()
}


def _by_key(columns: Iterable[str]) -> dict[str, str]:
    """Of `_id` and `id`, the plainer one is the column."""
    names = sorted((name for name in columns if 0 < len(name) <= _LONGEST_NAME), key=len, reverse=True)
    return {name_key(name): name for name in names}


def _among(listed: str, names: Mapping[str, str], taken: set[str]) -> list[str]:
    return [names[key] for key in _keys(listed) if key in names and key not in taken]


@lru_cache(maxsize=256)
def _keys(listed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(name_key, listed.split())))


def _is_marked(collector: Collector, names: Mapping[str, str]) -> bool:
    return any(all(key in names for key in _keys(mark)) for mark in collector.marks)


def _source(path: str, names: Mapping[str, str]) -> Source | None:
    steps = path.split(".")
    for length in range(len(steps), 0, -1):
        if column := names.get(name_key("".join(steps[:length]))):
            return Source(column, tuple(steps[length:]))
    return None


def _parsed(cell: str) -> Any:
    """pandas writes a nested value to a CSV as Python would."""
    if cell[0] in "{[":
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return None


def _member(value: Any, steps: tuple[str, ...]) -> str | None:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = next((item for item in value if isinstance(item, dict) and item.get("type") == step), None)
    return storable(str(value)) if isinstance(value, str | int | float) else None
