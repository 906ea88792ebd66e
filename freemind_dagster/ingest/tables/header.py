"""Finding a table's header, and naming its columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, quoted, storable
from freemind_dagster.ingest.refusals import Refused

_PADDING = " \t\r\n\xa0\ufeff\x00\x1a"
_LONGEST_NAME = 500
_NUMBER = re.compile(r"""[\s='"]*\d[\d.,Ee+]*[\s"]*""")


def shown(cells: Sequence[str]) -> str:
    return ", ".join(quoted(cell) for cell in cells[:30]) + (", …" if len(cells) > 30 else "") or "none"


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip(_PADDING)


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """`Created At`, `created_at` and `createdAt` are one name, and so are `Catégorie` and `categorie`."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(letter for letter in letters if letter.isalnum() or letter in "#%")


class Header:
    """One header row: the name of each cell under it."""

    def __init__(self, names: list[str], unnamed: list[str], key: str | None) -> None:
        self.names = names
        self.unnamed = unnamed
        self.has_ids = key is not None
        self.key_index = names.index(key) if key in names else 0
        nameless = set(unnamed)
        self.named_width = max((place for place, name in enumerate(names, 1) if name not in nameless), default=0)

    def has_key(self, cells: Sequence[str]) -> bool:
        """Whether the column of ids, or else the first, holds a number, as in a row of data."""
        if len(cells) <= self.key_index:
            return False
        cell = cells[self.key_index]
        return cell.isdigit() or _NUMBER.fullmatch(cell) is not None

    def values(self, cells: Sequence[str]) -> dict[str, str | None]:
        values: dict[str, str | None] = dict(zip(self.names, cells, strict=False))
        for name in self.unnamed:
            if not values.get(name):
                values.pop(name, None)
        return values


class Columns:
    """The columns that the caller wants, and those that the file has shown so far."""

    def __init__(self, file_name: str, required: Sequence[str], optional: Sequence[str]) -> None:
        self.file_name = file_name
        self.notes = Notes()
        self.found: dict[str, None] = {}
        self._required = required
        self._known = {name_key(name): name for name in (*required, *optional)}

    def is_header(self, cells: Iterable[str]) -> bool:
        return self._recognised(cells).issuperset(self._required)

    def is_header_again(self, cells: Sequence[str]) -> bool:
        """Among the rows, one name is not enough: a text may be the same word as its column's name."""
        if not self.is_header(cells):
            return False
        return len({*map(name_key, self.found), *self._known}.intersection(map(name_key, cells))) > 1

    def key(self, names: Sequence[str]) -> str | None:
        """The column of ids, if there is one."""
        return self._required[0] if name_key(self._required[0]).endswith("id") else None

    def records(self, value: dict[str, Any], notes: Notes, line: int) -> list[Any]:
        """The rows that one object of a JSON file stands for."""
        return [value]

    def header(self, cells: Sequence[str]) -> Header:
        """Known columns get their usual name, the others keep theirs, and a name that is taken gets a number."""
        if len(cells) > limits.COLUMNS:
            raise self._too_many()
        titles = [storable(cell[:_LONGEST_NAME]).strip(_PADDING) for cell in cells]
        wanted = [self._known.get(name_key(title), title) for title in titles]
        # Of `_id` and `id`, the one spelled exactly is the column.
        owners: dict[str, int] = {}
        for place in sorted(range(len(titles)), key=lambda place: titles[place] != wanted[place]):
            owners.setdefault(wanted[place], place)
        names, unnamed = [], []
        for place, name in enumerate(wanted):
            if not name or owners[name] != place:
                name = titles[place] or f"column_{place + 1}"
                while name in owners:
                    name = f"{name}_{place + 1}"
                owners[name] = place
                if titles[place]:
                    self.notes.add(f"Two columns are named {quoted(wanted[place])}: one is kept as {quoted(name)}")
            names.append(name)
            if titles[place]:
                self.found[name] = None
            else:
                unnamed.append(name)
        if len(self.found) > limits.COLUMNS:
            raise self._too_many()
        return Header(names, unnamed, self.key(names))

    def no_header(self, candidates: Iterable[Sequence[str]]) -> InputError:
        """The refusal of a file in which none of these rows is a header. It shows the likeliest."""
        best = max(candidates, key=lambda cells: (len(self._recognised(cells)), len(cells) > 1))
        missing = [name for name in self._required if name not in self._recognised(best)]
        if len(best) == 1 and self.is_header(best[0].split(",")):
            advice = "Each row sits in one cell: give the file as it was before a spreadsheet saved it."
        else:
            advice = f"Give a CSV, xlsx or JSON file with the columns {', '.join(self._required)}."
        return Refused(
            f"{self.file_name} lacks the column{'s' if len(missing) > 1 else ''} {', '.join(missing)}. "
            f"The header found is: {shown(best)}. {advice}",
            "columns",
        )

    def note_title_rows(self, count: int, line: int) -> None:
        if count:
            rows = "1 row above it was" if count == 1 else f"{count} rows above it were"
            self.notes.add(f"The header is at line {line}: {rows} skipped")

    def _recognised(self, cells: Iterable[str]) -> set[str]:
        keys = (name_key(cell) for cell in cells if 0 < len(cell) <= _LONGEST_NAME)
        return {self._known[key] for key in keys if key in self._known}

    def _too_many(self) -> InputError:
        message = f"{self.file_name} is over the limit of {limits.COLUMNS:,} columns. Remove unused ones."
        return Refused(message, "too_large")
