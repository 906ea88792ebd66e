"""`--columns`: the user's own word on which column is which, and the refusal that asks for it."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import REQUIRED_COLUMNS
from freemind_dagster.ingest.collectors.layout import COLUMNS, NEEDED, Layout, Values
from freemind_dagster.ingest.date_forms import parse_date
from freemind_dagster.ingest.notes import quoted
from freemind_dagster.ingest.refusals import ColumnsNeeded
from freemind_dagster.ingest.tables.header import name_key, shown

# A comma is part of a name unless `word=` follows it, and a name is compared without its punctuation.
_NEXT_PAIR = re.compile(r",(?=\s*\w+\s*=)")
_LOOKS_LIKE: dict[str, Callable[[list[str]], bool]] = {
    "created_at": lambda cells: all(parse_date(cell) and not re.fullmatch(r"\d{5}", cell) for cell in cells),
    "full_text": lambda cells: any(" " in cell and re.search(r"[^\W\d]{2}", cell) for cell in cells),
    "id": lambda cells: len(set(cells)) == len(cells) and all(re.fullmatch(r"[^\s@]*\d", cell) for cell in cells),
    "screen_name": lambda cells: all(re.fullmatch(r"@\w+|\w*_\w*", cell) for cell in cells),
}


def parse_columns(choice: str | Mapping[str, str] | None) -> dict[str, str]:
    """`id=Ref,full_text=Texte`, or the same as a mapping. An empty name says that the file has no such column."""
    if isinstance(choice, str):
        pairs = [pair.partition("=") for pair in _NEXT_PAIR.split(choice)]
        if not all(equals for _, equals, _ in pairs):
            raise InputError(f"--columns is {quoted(choice)}. Write it as id=Ref,full_text=Texte.")
        given = [(target.strip(), name.strip()) for target, _, name in pairs]
    elif isinstance(choice, Mapping | None):
        given = list((choice or {}).items())
    else:
        raise InputError(f"columns must be a mapping such as {{'full_text': 'Texte'}}, not {type(choice).__name__}.")
    for target, name in given:
        if target not in COLUMNS or not isinstance(name, str):
            raise InputError(
                f"--columns: {quoted(str(target))} can't be set to {quoted(str(name))}. Before each = comes one of "
                f"{', '.join(COLUMNS)}; after it, a column of the file."
            )
        if (target, name) not in dict(given).items():
            raise InputError(f"--columns gives {target} two columns. Keep one.")
    return dict(given)


def columns_option(columns: Mapping[str, str]) -> str:
    return ",".join(f"{target}={name.replace('=', ' ')}" for target, name in columns.items())


def columns_needed(file: str, layout: Layout, columns: Sequence[str], preview: Sequence[Values]) -> ColumnsNeeded:
    suggestion = _suggestion(layout, columns, preview)
    if layout.absent:
        fault = f"has no column {' or '.join(map(quoted, layout.absent))}, which --columns names"
    elif layout.missing:
        fault = f"lacks the column{'s' if len(layout.missing) > 1 else ''} {', '.join(layout.missing)}"
    else:
        doubts = (f"{target} may be {' or '.join(map(quoted, names))}" for target, names in layout.ambiguous.items())
        fault = f"can be read in several ways: {'; '.join(doubts)}"
    option = columns_option(suggestion | {target: "COLUMN" for target in NEEDED if target not in suggestion})
    advice = f"Say which column is which: --columns {_for_shell(option)}"
    if "created_at" not in suggestion:
        text = _for_shell(suggestion.get("full_text", "COLUMN"))
        advice += f". To label a table with no date: `freemind label --file FILE --column {text} --out OUT.csv`."
    if len(columns) == 1 and len(columns[0].split(",")) > 2:
        advice = "Each row sits in one cell: give the file as it was before a spreadsheet saved it."
    message = f"{file} {fault}. The header found is: {shown(columns)}. {advice}"
    return ColumnsNeeded(message, columns, preview, suggestion, layout.missing, layout.ambiguous)


def _for_shell(text: str) -> str:
    return shlex.quote("".join(character for character in text[:500] if character.isprintable()))


def _suggestion(layout: Layout, columns: Sequence[str], preview: Sequence[Values]) -> dict[str, str]:
    """What the names settle; for the rest, the column whose first values look the part."""
    found = {
        target: sources[0].column
        for target, sources in layout.sources(columns).items()
        if target in REQUIRED_COLUMNS and not sources[0].steps
    }
    cells = {name: [cell for row in preview if (cell := (row.get(name) or "").strip())] for name in columns}
    for target, looks_like in _LOOKS_LIKE.items():
        named = {name_key(name) for name in layout.ambiguous.get(target, ())}
        free = [name for name in columns if name not in found.values() and (not named or name_key(name) in named)]
        fitting = [name for name in free if cells[name] and looks_like(cells[name])] or (free if named else [])
        if target not in found and fitting:
            longest = max(fitting, key=lambda name: sum(map(len, cells[name])))
            found[target] = longest if target == "full_text" else fitting[0]
    return {target: found[target] for target in REQUIRED_COLUMNS if target in found}
