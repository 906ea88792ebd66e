"""Texts as arrays of hashed tokens. What lies between two spaces (a chunk) mostly comes back, so it is read once."""

import re
import struct
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from freemind_dagster.classifier import signs
from freemind_dagster.classifier.themes import theme_of, without_repeats
from freemind_dagster.domain.text import decode

Array = NDArray[Any]

_MAX_CHUNKS, _MAX_CHUNK = 400, 200
_MOST_REMEMBERED = 100_000
MIXER = np.uint64(0x9E3779B97F4A7C15)
_TOKEN = re.compile(r"https?://\S+|[@#]?\w{1,30}|[!?.]{2,3}|[^\s,]")
_MARKS = re.compile("[\u0300-\u036f\ufe0f]")
_PLAIN = {ord("’"): "'", ord(" "): None}  # decomposing a lone accent leaves a space
_DIGIT = re.compile(r"\d")
_LONG_NUMBER = re.compile(r"\b[1-9][0-9]{2,}\b")
_RIVAL = re.compile("sfr|orange|bouyg|sosh")
_OPERATOR = re.compile("free|oqee|iliad|xavier75")
_PRIVATE_HANDLE = re.compile(rf"@(?!.*(?:{_OPERATOR.pattern}|{_RIVAL.pattern}))\w{{1,30}}", re.ASCII | re.IGNORECASE)
_LINK, _SOMEONE, _START = "§", "@", "^"


class Traits(NamedTuple):
    """What a token adds to the shape of its tweet."""

    word: int
    mention: int
    operator_mention: int
    operator_name: int
    rival: int
    link: int
    capitals: int
    question_marks: int
    exclamation_marks: int


_FACTS = struct.Struct(f"<{3 + len(Traits._fields)}I")


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).lower()).translate(_PLAIN)


def _spelling(token: str) -> str:
    """One spelling for the ways people type a word. A private handle says nothing, and must not be learnt."""
    if token.startswith(("http://", "https://")):
        return _LINK
    plain = _plain(token)
    if plain.startswith("@") and not (_OPERATOR.search(plain) or _RIVAL.search(plain)):
        return _SOMEONE
    return _DIGIT.sub("0", plain)


def hash_of(text: str) -> int:
    return crc32(text.encode(errors="replace"))


@lru_cache(maxsize=_MOST_REMEMBERED // 2)
def _describe(token: str) -> tuple[str, bytes]:
    """A token's letters; and packed, the hashes of its spelling and stem (0 if short), its theme and its traits."""
    spelling = _spelling(token)
    word, mention, operator = spelling[:1].isalpha(), spelling.startswith("@"), bool(_OPERATOR.search(spelling))
    traits = Traits(
        word=word,
        mention=mention,
        operator_mention=operator and mention,
        operator_name=operator,
        rival=mention and bool(_RIVAL.search(spelling)),
        link=spelling == _LINK,
        capitals=word and len(token) > 2 and token.isupper(),
        question_marks=spelling.count("?"),
        exclamation_marks=spelling.count("!"),
    )
    stem = hash_of(spelling[:5]) if len(spelling) > 2 else 0
    letters = without_repeats(spelling)
    return f" {letters} " if letters else "", _FACTS.pack(hash_of(spelling), stem, theme_of(letters), *traits)


def join(first: Array, second: Array) -> Array:
    joined: Array = first * MIXER + second
    return joined


def _letter_runs(chunks: list[str]) -> tuple[Array, Array]:
    """The runs of 3 to 5 characters inside a token, which has a space at each end; and how many each chunk has."""
    codes = np.frombuffer("".join(chunks).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    run, inside = join(codes, np.roll(codes, -1)), np.ones(len(codes), bool)
    runs, fits = [], []
    for last in range(2, 5):
        run, inside = join(run, np.roll(codes, -last)), inside & (np.roll(codes, 1 - last) != ord(" "))
        runs.append(run)
        fits.append(inside)
    kept = np.flatnonzero(np.stack(fits, axis=1))
    ends = np.cumsum([len(chunk) for chunk in chunks])
    return np.stack(runs, axis=1).take(kept), np.diff(np.searchsorted(kept, ends * len(runs)), prepend=0)


def _usual(chunk: str) -> str:
    """Links all read alike, and so do private handles and the numbers of orders or phones, though each is new."""
    if chunk[0] == "@" and chunk[:3].lower() not in signs.shipped().handles:
        handle = chunk.rstrip(",.:!?")
        if _PRIVATE_HANDLE.fullmatch(handle) and len(chunk) <= _MAX_CHUNK:
            return "@x" + chunk[len(handle) :]
    if chunk.startswith("https://t.co/"):
        return "https://x"
    return _LONG_NUMBER.sub(lambda number: "1" * len(number[0]), chunk[:_MAX_CHUNK])


class _Table(NamedTuple):
    """Chunk `i` owns the lines from `bounds[i]` to `bounds[i + 1]`."""

    lines: Array
    bounds: Array = np.zeros(1, np.int64)

    def plus(self, lines: Array, sizes: Array | list[int]) -> Self:
        bounds = np.append(self.bounds, self.bounds[-1] + np.cumsum(sizes))
        return self._replace(lines=np.concatenate([self.lines, lines]), bounds=bounds)

    def expand(self, chunks: Array, rows: Array) -> tuple[Array, Array]:
        """The lines of these chunks, end to end, after the row that each belongs to."""
        ends = self.bounds[chunks + 1]
        sizes = ends - self.bounds[chunks]
        places = np.repeat(ends - np.cumsum(sizes), sizes)
        places += np.arange(len(places))
        return np.repeat(rows, sizes), self.lines.take(places, axis=0)


class _Tables(NamedTuple):
    facts: _Table = _Table(np.zeros((0, _FACTS.size // 4), np.uint32))
    letters: _Table = _Table(np.zeros(0, np.uint64))
    terms: _Table = _Table(np.zeros(0, np.int64))

    def plus(self, chunks: list[str]) -> "_Tables":
        described = [[_describe(token) for token in _TOKEN.findall(chunk)] for chunk in chunks]
        facts = np.frombuffer(b"".join(facts for tokens in described for _, facts in tokens), "<u4")
        terms = [signs.shipped().terms(_plain(chunk).partition("http")[0]) for chunk in chunks]
        return _Tables(
            self.facts.plus(facts.reshape(-1, _FACTS.size // 4), list(map(len, described))),
            self.letters.plus(*_letter_runs(["".join(letters for letters, _ in tokens) for tokens in described])),
            self.terms.plus(np.fromiter(chain.from_iterable(terms), np.int64), list(map(len, terms))),
        )


class _Lexicon(dict[str, int]):
    """The number of each chunk seen so far, and what is known of it."""

    def __init__(self) -> None:
        self._tables, self._lock = _Tables(), threading.Lock()
        self._unread: list[str] = []

    def __missing__(self, chunk: str) -> int:
        usual = _usual(chunk)
        if usual not in self:
            self[usual] = len(self)
            self._unread.append(usual)
        return self[usual]

    def read(self, chunks: Iterable[str]) -> tuple[Array, _Tables]:
        with self._lock:
            # An interrupted call may have left chunks that have a number and no lines.
            if len(self) > _MOST_REMEMBERED or len(self) != len(self._tables.terms.bounds) - 1:
                self.clear()
                self._tables = _Tables()
            self._unread = []
            numbers = np.fromiter(map(self.__getitem__, chunks), np.int64)
            if self._unread:
                self._tables = self._tables.plus(self._unread)
            return numbers, self._tables


_LEXICON = _Lexicon()


class Tokens:
    """The tokens of one or more texts, end to end. Each text opens with a start token, so none is empty."""

    def __init__(self, texts: Iterable[str]) -> None:
        split = [f"{_START} {decode(text)}".split()[: _MAX_CHUNKS + 1] for text in texts]
        self._chunks, self._tables = _LEXICON.read(chain.from_iterable(split))
        self._chunk_rows = np.repeat(np.arange(len(split)), list(map(len, split)))
        self.rows, facts = self._tables.facts.expand(self._chunks, self._chunk_rows)
        self.starts = np.searchsorted(self.rows, np.arange(len(split)))
        self.words, self.stems, self.themes = np.ascontiguousarray(facts[:, :3].T, np.uint64)
        self.traits = facts[:, 3:]
        rows, terms = self._tables.terms.expand(self._chunks, self._chunk_rows)
        self.signs = signs.shipped().find(terms, rows, len(split))

    def letters(self) -> tuple[Array, Array]:
        """The row and the hash of each run of 3 to 5 characters."""
        return self._tables.letters.expand(self._chunks, self._chunk_rows)
