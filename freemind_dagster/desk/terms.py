"""The words and the places that set some tweets apart."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

from freemind_dagster.domain import bundle
from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.text import decode

_SHOWN = 6
_LINK_OR_HANDLE = re.compile(r"https?://\S+|@\w+")
_WORD = re.compile(r"[^\W\d_]{3,30}|\b[345]g\b")
_NAME_PART = re.compile(r"[^\W\d_]+")
_LONGEST_NAME = 5
_DEPARTMENT = re.compile(
    r"(?i:\b(?:dans le|département|dept\.?) )(\d\d|97\d|2[AB])\b|\((\d\d|97\d)\)|\b(\d\d)\d{3}\b(?= ?[A-Z)])"
)
_NAMED = re.compile(
    r"(?i:\b(?:à|sur|vers|secteur|commune de|ville de|près de|côté de)) "
    r"((?:(?:Sainte?|Ste?|La|Les?) )?[A-ZÉ][a-zà-ÿ]{2,30}(?:-\w{1,30}){0,4})"
)

_folded = lru_cache(maxsize=100_000)(fold)


@cache
def _vocabulary() -> dict[str, dict[str, str]]:
    """Each list's entries, by their folded words."""
    lists = tomllib.loads((bundle.DATA / "vocabulary.toml").read_text(encoding="utf-8"))
    entries = {name: [entry.strip() for entry in text.split(",")] for name, text in lists.items()}
    return {name: {_key(entry): entry for entry in entries[name]} for name in entries}


@cache
def _first_words_of_places() -> frozenset[str]:
    return frozenset(name.partition(" ")[0] for name in _vocabulary()["places"])


def _key(name: str) -> str:
    return " ".join(map(_folded, _NAME_PART.findall(name)))


def _prose(text: str) -> str:
    return _LINK_OR_HANDLE.sub(" ", decode(text))


@lru_cache(maxsize=4096)  # one incident's tweets are what the next is compared with
def words(text: str) -> Mapping[str, str]:
    """A text's words as they are written, by their folded form."""
    common = _vocabulary()["common"]
    return {key: word for word in _WORD.findall(_prose(text).lower()) if (key := _folded(word)) not in common}


def telling(during: Sequence[str], before: Sequence[str]) -> list[str]:
    """The words that several texts of `during` share, and that `before` has much less. One text for each author."""
    used = [words(text) for text in during]
    now, usual = Counter(key for text in used for key in text), Counter(key for text in before for key in words(text))
    lift = {key: (count / len(during)) / ((usual[key] + 1) / (len(before) + 20)) for key, count in now.items()}
    kept = [key for key, count in now.items() if count >= max(2, len(during) / 25) and lift[key] > 1.5]
    best = sorted(kept, key=lambda key: (-now[key] * math.log(lift[key]), key))[:_SHOWN]
    return [Counter(text[key] for text in used if key in text).most_common(1)[0][0] for key in best]


def places(texts: Iterable[str]) -> list[str]:
    """Those named by the most texts first."""
    named = Counter(place for text in texts for place in _places_in(_prose(text)))
    return sorted(named, key=lambda place: (-named[place], place))[:_SHOWN]


def _places_in(text: str) -> set[str]:
    vocabulary = _vocabulary()
    parts = _key(text).split()
    found, end, first_words = set(), 0, _first_words_of_places()
    for at, part in enumerate(parts):
        if at >= end and part in first_words:
            names = (" ".join(parts[at : at + length]) for length in range(_LONGEST_NAME, 0, -1))
            if name := next((name for name in names if name in vocabulary["places"]), None):
                found.add(vocabulary["places"][name])
                end = at + name.count(" ") + 1
    for name in _NAMED.findall(text):
        if not any(_key(name) in entries for entries in vocabulary.values()) and not any(name in p for p in found):
            found.add(name)
    return found | {f"dép. {''.join(groups)}" for groups in _DEPARTMENT.findall(text)}
