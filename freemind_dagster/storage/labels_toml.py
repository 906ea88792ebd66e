"""Reading the declared labels: those that ship, then the home's `labels.toml`, which may also add to them."""

import codecs
import keyword
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import duckdb

from freemind_dagster.domain import bundle
from freemind_dagster.domain.declarations import SHIPPED, Declaration, Declarations, DeclaredValue, as_name
from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage.warehouse.tables import CHECKED, CONTEXT, ENRICHED, LABEL_TABLES, RAW, REVIEWS

NAME = "labels.toml"

_LABEL_NAME = re.compile("[a-z][a-z0-9_]{1,39}")
VALUE_NAME = re.compile("[a-z0-9][a-z0-9_]{0,59}")
_LABEL_KEYS = {"question": str, "default": str, "by": str, "title": str, "was": list, "values": dict}
_VALUE_KEYS = {"means": str, "examples": list, "title": str, "was": list, "useful": bool}
_KINDS = {str: "a text in quotes", list: 'a list of texts, as in ["a", "b"]', dict: "a table", bool: "true or false"}
# A label is a column, and would hide a name that FreeMind's own queries give to something else.
_QUERY_NAMES = """author columns declared delay extras gravite hour needs posted priority rank reason rowid searched
                  stake text tweets useful"""

_Place = tuple[str, ...]
_Raw = Mapping[str, Any]


class _MistakeError(Exception):
    def __init__(self, place: _Place, cause: str) -> None:
        self.place, self.cause = place, cause


@cache
def shipped() -> Declarations:
    return _declared(tomllib.loads((bundle.DATA / NAME).read_text(encoding="utf-8")), ())


def load(home: Path) -> Declarations:
    return read(home / NAME, optional=True)


def read(file: Path, *, optional: bool = False) -> Declarations:
    try:
        return _read(file, file.read_bytes())
    except OSError as error:
        if optional and isinstance(error, FileNotFoundError | NotADirectoryError):
            return shipped()
        raise InputError(f"{file} can't be read: {error.strerror}. Nothing was changed.") from None


@lru_cache(maxsize=4)
def _read(file: Path, content: bytes) -> Declarations:
    try:
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
        return _declared(tomllib.loads(text), shipped())
    except UnicodeDecodeError as error:
        line, cause = content.count(b"\n", 0, error.start) + 1, "this is not UTF-8. Save the file as UTF-8"
    except tomllib.TOMLDecodeError as error:
        line, cause = _syntax_fault(text, str(error))
    except _MistakeError as mistake:
        line, cause = _line_of(text, mistake.place), mistake.cause
    raise InputError(f"{file}, line {line}: {cause}. Nothing was changed.")


def _syntax_fault(text: str, message: str) -> tuple[int, str]:
    cause, _, place = message.rpartition(" (at ")
    lines = text.rstrip().split("\n")
    line = min(int(found[1]), len(lines)) if (found := re.match(r"line (\d+)", place)) else len(lines)
    written = lines[line - 1].strip()
    if re.search(r"=\s*\[?\s*[«“‘]", written):
        cause += '. Put texts between straight quotes, "like this"'
    elif written.startswith("[") and not written.partition("#")[0].isascii():
        cause += ". A name takes no accent: put the French wording in `title`"
    return line, f"{cause[0].lower()}{cause[1:]}"


def _line_of(text: str, place: _Place) -> int:
    """Where the statement that gives this key starts. tomllib keeps no position, so ever longer starts are read."""
    lines, start = text.split("\n"), 1
    for end in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            table: Any = tomllib.loads("\n".join(lines[:end]) + "\n")
            for key in place:
                table = table.get(key) if isinstance(table, dict) else None
            if table is not None:
                return start
            start = end + 1
    return _line_of(text, place[:-1])


def _declared(file: _Raw, earlier: Declarations) -> Declarations:
    labels = {label.name: label for label in earlier}
    own = _table(file, (), {"labels": dict}).get("labels", {})
    for name, given in own.items():
        place = ("labels", name)
        if name not in SHIPPED:
            _require_free(place)
        labels[name] = _label(place, _table(given, place, _LABEL_KEYS), labels.get(name))
    _require_distinct(("labels",), list(labels.values()))
    return tuple(labels.values())


def _table(given: object, place: _Place, keys: Mapping[str, type]) -> dict[str, Any]:
    """With its lists as tuples. A lone text stands for a list of one."""
    where = f"[{'.'.join(place)}]" if place else "the file"
    if not isinstance(given, dict):
        raise _MistakeError(place, f"{place[-1]} must be a table. Open it with the line {where}")
    table = {}
    for key, value in given.items():
        if key not in keys:
            advice = f"It takes {', '.join(keys)}" if place else "Open a label with the line [labels.NAME]"
            raise _MistakeError((*place, key), f"{where} has no `{key}`. {_nearest(key, list(keys)) or advice}")
        kind = keys[key]
        items = [value] if kind is list and isinstance(value, str) else value
        texts = items if isinstance(items, list) else [items] if kind is str else []
        if not isinstance(items, kind) or not all(isinstance(text, str) for text in texts):
            raise _MistakeError((*place, key), f"`{key}` must be {_KINDS[kind]}")
        if not all(text.strip() for text in texts):
            raise _MistakeError((*place, key), f"`{key}` has an empty text")
        table[key] = tuple(texts) if kind is list else items
    return table


def _nearest(word: str, words: Sequence[str]) -> str:
    return "".join(f"Write `{near}`" for near in get_close_matches(word, words, 1))


def _require_free(place: _Place) -> None:
    name = place[-1]
    if not _LABEL_NAME.fullmatch(name):
        raise _MistakeError(place, f"{name!r} can't name a label. Use 2 to 40 of a to z, digits and _, a letter first")
    tables = (ENRICHED, RAW, CONTEXT, CHECKED, REVIEWS, *LABEL_TABLES.values())
    taken = {*(column for table in tables for column in table.names), *_QUERY_NAMES.split()}
    if name in taken or name.endswith("_confidence"):
        raise _MistakeError(place, f"FreeMind already uses the name {name}. Give the label another")
    if name in _sql_words() or keyword.iskeyword(name):
        raise _MistakeError(place, f"{name} is a word of SQL or Python. Give the label another name")


@cache
def _sql_words() -> frozenset[str]:
    with duckdb.connect() as db:
        rows = db.execute("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
        return frozenset(word for (word,) in rows.fetchall())


def _label(place: _Place, given: _Raw, base: Declaration | None) -> Declaration:
    name = place[-1]
    values = tuple(_values((*place, "values"), given.get("values", {}), base.values if base else ()))
    _require_distinct((*place, "values"), values)
    fields = {**(vars(base) if base else {"name": name}), **given, "values": values}
    for key, meaning in (("question", "what to decide about a tweet"), ("default", "the value of a useless tweet")):
        if key not in fields:
            raise _MistakeError(place, f"the label {name} lacks `{key}`: {meaning}")
    label = Declaration(**fields)
    if label.by not in ("local", "llm"):
        raise _MistakeError((*place, "by"), f'`by` is {label.by!r}. Write "local" or "llm"')
    if len(label.answers) < 2:
        raise _MistakeError(place, f"the label {name} needs two values or more, each under [labels.{name}.values.NAME]")
    if label.default not in label.today:
        cause = f"the default {label.default!r} is not a value of {name}. Choose from {', '.join(label.names)}"
        raise _MistakeError((*place, "default"), cause)
    owners: dict[str, str] = {}
    for value in label.values:
        for example in value.examples:
            if (owner := owners.setdefault(example, value.name)) != value.name:
                cause = f"{example!r} is an example of both {owner} and {value.name}. Keep one"
                raise _MistakeError((*place, "values", value.name, "examples"), cause)
    return replace(label, default=label.today[label.default])


def _values(place: _Place, given: _Raw, base: Sequence[DeclaredValue]) -> Iterator[DeclaredValue]:
    """A shipped value gives way to one that names it in `was`."""
    values = {value.name: asdict(value) for value in base}
    for name, table in given.items():
        if not VALUE_NAME.fullmatch(name):
            advice = f"Write {as_name(name)}" if VALUE_NAME.fullmatch(as_name(name)) else "Use a to z, digits and _"
            raise _MistakeError((*place, name), f"{name!r} can't name a value. {advice}, and its wording in `title`")
        fields = _table(table, (*place, name), _VALUE_KEYS)
        earlier = [values.pop(old) for old in fields.get("was", ()) if old in values and old not in given]
        inherited = {key: earlier[0][key] for key in ("means", "useful")} if earlier else {}
        values[name] = inherited | values.get(name, {"name": name}) | fields
        if "means" not in values[name]:
            raise _MistakeError((*place, name), f"the value {name} lacks `means`: what it stands for, in a few words")
    return (DeclaredValue(**fields) for fields in values.values())


def _require_distinct(place: _Place, named: Sequence[Declaration | DeclaredValue]) -> None:
    owners = {one.name: one.name for one in named}
    for one in named:
        for old in one.was:
            if (owner := owners.setdefault(old, one.name)) != one.name:
                raise _MistakeError((*place, one.name, "was"), f"`was` names {old}, which belongs to {owner}")
