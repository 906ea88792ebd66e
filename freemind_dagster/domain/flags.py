"""Flags, and the word lists that raise them. Patterns are written for RE2, which takes linear time on any text."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from freemind_dagster.domain import bundle, cases
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.errors import InputError

Flag = Literal["self_harm", "violence", "legal", "vulnerable", "churn"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
DANGER_FLAGS = FLAGS[:2]
FLAG_NAMES: dict[str, str] = {
    "self_harm": "risque pour la personne",
    "violence": "menace de violence",
    "legal": "recours juridique",
    "vulnerable": "personne vulnérable",
    "churn": "risque de départ",
}

SHIPPED = bundle.DATA / "flags.toml"
_LISTS = (*FLAGS, "redirect", "help", "notice", *cases.WORD_LISTS)

_ACCENT = re.compile("[\u0300-\u036f]")
_ACCENTED = {"a": "àâä", "c": "ç", "e": "éèêë", "i": "îï", "o": "ôö", "u": "ùûü", "y": "ÿ"}
_LETTERS = "a-z0-9ß-öø-ÿœ"  # RE2's \b and \w know no accent
_ALTERNATIVE = r"(?:[^()*|]|\([^()*|]+\))+\*?"
_WORD = re.compile(rf"{_ALTERNATIVE}(?:\|{_ALTERNATIVE})*")


class _Spelling(NamedTuple):
    letter: str
    space: str
    accented: Mapping[str, str]


_AS_WRITTEN = _Spelling(f"[{_LETTERS}]", f"[^{_LETTERS}]", _ACCENTED)
# For lists that quote nothing: the text has lost its accents and punctuation, and patterns compile much faster.
_BARE = _Spelling("[a-z0-9]", " ", {})


@dataclass(frozen=True)
class WordList:
    """Two patterns for a text in lower case. The first group of `words` is what was found."""

    words: str
    exceptions: str


def load(home: Path, brand: Brand = FREE) -> dict[str, WordList]:
    """The shipped lists, worded for `brand`. Each gives way to a list of the same name in the home's `flags.toml`."""
    own = home / SHIPPED.name
    return _read(SHIPPED, brand if brand.key else FREE) | (_read(own, FREE) if own.exists() else {})


def _read(file: Path, brand: Brand) -> dict[str, WordList]:
    try:
        return _compile(file.read_text(encoding="utf-8-sig"), brand)
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {error}. Correct the file, or delete it to use the built-in lists.") from None


@lru_cache(maxsize=4)
def _compile(text: str, brand: Brand) -> dict[str, WordList]:
    lists = {}
    for name, table in tomllib.loads(text).items():
        if name not in _LISTS:
            raise ValueError(f"[{name}] is not one of the lists ({', '.join(_LISTS)})")
        if not isinstance(table, dict) or "words" not in table or table.keys() - {"words", "except"}:
            raise ValueError(f"[{name}] takes `words`, and may have `except`")
        for key, entries in table.items():
            if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
                raise ValueError(f"`{key}` of [{name}] must be a list of texts in quotes")
        spelling = _BARE if name in cases.WORD_LISTS else _AS_WRITTEN
        words, exceptions = (list(map(brand.reworded, table.get(key, []))) for key in ("words", "except"))
        lists[name] = WordList(_pattern(words, spelling), _pattern(exceptions, spelling))
    return lists


def _pattern(entries: Sequence[str], spelling: _Spelling) -> str:
    """An empty list gives a pattern that matches nothing."""
    symbols = [
        entry.strip() for entry in entries if entry.strip() and all(ord(sign) > 0x2100 for sign in entry.strip())
    ]
    phrases = "|".join(_phrase(entry, spelling) for entry in entries if entry.strip() not in symbols) or r"[^\s\S]"
    # The text is given spaces at both ends, and around each symbol.
    return f"{spelling.space}({'|'.join([phrases, *symbols])}){spelling.space}"


def _phrase(entry: str, spelling: _Spelling) -> str:
    words = fold(entry).replace("…", "...").replace("...", " ... ").split()
    if not words or "..." in (words[0], words[-1]) or not all(map(_WORD.fullmatch, words)):
        raise ValueError(f"{entry!r} is not a word or a phrase")
    if any(not re.search(r"[^-'*]", re.sub(r"\(.*?\)", "", option)) for word in words for option in word.split("|")):
        raise ValueError(f"{entry!r} would match any text")
    spaces = f"{spelling.space}+"
    gap = f"(?:{spelling.letter}+{spaces}){{0,4}}?"
    parts = (gap if word == "..." else f"(?:{''.join(_sign(one, spelling) for one in word)}){spaces}" for word in words)
    return "".join(parts).removesuffix(spaces)


def _sign(sign: str, spelling: _Spelling) -> str:
    if sign in spelling.accented:
        return f"[{sign}{spelling.accented[sign]}]"
    if sign.isalnum() or sign == "|":
        return sign
    if sign in "-'":
        return f"{spelling.space}*"
    return {"*": f"{spelling.letter}*", "(": "(?:", ")": ")?"}.get(sign) or f"\\x{{{ord(sign):x}}}"


def fold(text: str) -> str:
    """In lower case, without accents, and with one kind of apostrophe."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", text.lower().replace("’", "'")))
