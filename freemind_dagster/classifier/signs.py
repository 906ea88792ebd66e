"""Finds the signs of `data/signs.toml` in tweets: expressions of a few words that tell a tone, a harm or a subject.

A sign carries no label: training finds what it is worth. A model knows a sign by its name, so words may be added to
one without harm to the models that exist.
"""

import re
import tomllib
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from freemind_dagster.classifier.themes import look_up, without_repeats
from freemind_dagster.domain.bundle import DATA

_TERM = re.compile(r"@\w+|[^\W\d_]+|\d+|[^\w\s'\-#,.]")
_SHOUT = re.compile(r"[!?]{2}")
# A number is read as its order of size, which is all that "3 jours" and "40 jours" differ by.
_SIZES = {0: "<zero>", 1: "<one>", 2: "<two>", 3: "<few>", 7: "<many>", 14: "<lots>", 28: "<dozens>", 100: "<hundreds>"}
_LONGEST, _TERM_BITS = 5, 12
_MOST_WORDS = 2**_TERM_BITS - 1


class Signs:
    """Each expression is kept as its words' numbers, packed in one integer, so a batch is searched all at once."""

    def __init__(self, declared: dict[str, Any]) -> None:
        classes = declared.pop("classes")
        self.names = [f"{group}.{name}" for group, signs in declared.items() for name in signs]
        self.groups = list(declared)
        self.membership = np.repeat(np.eye(len(declared), dtype=np.float32), list(map(len, declared.values())), axis=0)
        """A row for each sign, with a 1 in its group's column."""
        expressions = [
            (sign, [_choices(place, classes) for place in expression.split()])
            for sign, text in enumerate(text for signs in declared.values() for text in signs.values())
            for expression in text.split(",")
        ]
        words = sorted({word for _, places in expressions for place in places for word in place})
        self.handles = {word[:3] for word in words if word[0] == "@"}
        """How the handles that are signs start."""
        self._numbers = {word: number for number, word in enumerate(words, start=1)}
        self._number = lru_cache(maxsize=50_000)(self._look_up)
        if len(words) > _MOST_WORDS or not all(0 < len(places) <= _LONGEST for _, places in expressions):
            raise ValueError(f"Signs can have {_MOST_WORDS} words in all, and 1 to {_LONGEST} in an expression.")

        @cache
        def numbers(word: str) -> range:
            """A term gets one number, that of its closest word. So a beginning stands for the words under it too."""
            if not word.endswith("*"):
                return range(self._numbers[word], self._numbers[word] + 1)
            return range(bisect_left(words, word[:-1]) + 1, bisect_left(words, word[:-1] + "\uffff") + 1)

        def packed(places: list[list[str]]) -> list[int]:
            shifted = (
                [number << _TERM_BITS * at for word in place for number in numbers(word)]
                for at, place in enumerate(places)
            )
            return list(map(sum, product(*shifted)))

        found = [packed(places) for _, places in expressions]
        keys = np.fromiter(chain.from_iterable(found), np.int64)
        signs = np.repeat([sign for sign, _ in expressions], list(map(len, found)))
        self._keys, lines = np.unique(keys, return_inverse=True)
        self._signs = np.zeros((len(self._keys), len(self.names)), bool)
        self._signs[lines, signs] = True
        # Searching the keys is slow, so single words are looked up, and so are the pairs that open an expression.
        self._alone = np.full(len(words) + 1, -1)
        self._alone[keys[keys <= _MOST_WORDS]] = lines[keys <= _MOST_WORDS]
        self._openings = np.zeros((len(words) + 1, len(words) + 1), bool)
        self._openings[keys & _MOST_WORDS, keys >> _TERM_BITS & _MOST_WORDS] = True

    def terms(self, plain: str) -> list[int]:
        """The number of each word of a text in lower case and without accents, or 0 for a word that no sign uses."""
        return list(map(self._number, _TERM.findall(plain) + ["<shout>"] * bool(_SHOUT.search(plain))))

    def _look_up(self, term: str) -> int:
        return look_up(_size(term) if term.isdecimal() else without_repeats(term), self._numbers)

    def find(self, terms: NDArray[np.int64], rows: NDArray[np.int64], size: int) -> NDArray[np.bool_]:
        """A row for each text and a column for each sign. Texts are end to end in `terms`, each opened by a 0."""
        padded = np.append(terms, np.zeros(_LONGEST, np.int64))
        alone = np.flatnonzero(self._alone[terms] >= 0)
        matches = [(alone, self._alone[terms[alone]])]
        starts = np.flatnonzero(self._openings[terms, padded[1 : len(terms) + 1]])
        keys = terms[starts]
        for length in range(1, _LONGEST):
            following = padded[starts + length]
            starts, keys = starts[following > 0], (keys | following << _TERM_BITS * length)[following > 0]
            lines = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            hit = self._keys[lines] == keys
            matches.append((starts[hit], lines[hit]))
        # An expression inside a longer one doesn't count: "aucun souci" is no worry, and "pas top" is no praise.
        found, reach = np.zeros((size, len(self.names)), bool), np.zeros(len(padded), np.int64)
        for length, (starts, lines) in reversed(list(enumerate(matches, start=1))):
            free = reach[starts] < starts + length
            which, signs = np.divmod(np.flatnonzero(self._signs[lines[free]]), len(self.names))
            found[rows[starts[free][which]], signs] = True
            for offset in range(length):
                reach[starts + offset] = np.maximum(reach[starts + offset], starts + length)
        return found


def _choices(place: str, classes: dict[str, str]) -> list[str]:
    return [without_repeats(word) for choice in place.split("|") for word in classes.get(choice, choice).split()]


def _size(digits: str) -> str:
    return without_repeats(next(name for least, name in reversed(_SIZES.items()) if int(digits) >= least))


@cache
def shipped() -> Signs:
    return Signs(tomllib.loads((DATA / "signs.toml").read_text(encoding="utf-8")))
