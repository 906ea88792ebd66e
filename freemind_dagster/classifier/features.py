"""Tweets as sets of hashed features, computed for a whole batch in numpy.

Saved models are tied to these hashes, so a family never changes. A new one goes last, and older models ignore it.
"""

import re
import struct
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from freemind_dagster.classifier import signs
from freemind_dagster.classifier.themes import theme_of, without_repeats
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.text import decode

Array = NDArray[Any]

# Each family of features has its own buckets, and this share of a tweet's squared length.
FAMILIES = {
    "letters": 1.4,
    "neighbours": 0.3,
    "pairs": 0.3,
    "shape": 0.3,
    "parent": 0.1,
    "themes": 0.2,
    "phrases": 0.12,
    "signs": 0.05,
    "sign pairs": 0.25,
    "parent's signs": 0.05,
}
# One insult counts as much in a long tweet as in a short one, so here each feature has the whole share.
UNDILUTED = "signs"
FAMILY_BITS = 20
BUCKETS = len(FAMILIES) << FAMILY_BITS

_MAX_CHUNKS, _MAX_CHUNK = 400, 200
_PAIR_WINDOW, _PHRASE_WINDOW = 5, 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TOKEN = re.compile(r"https?://\S+|[@#]?\w{1,30}|[!?.]{2,3}|[^\s,]")
_MARKS = re.compile("[\u0300-\u036f\ufe0f]")
_PLAIN = {ord("’"): "'", ord(" "): None}  # decomposing a lone accent leaves a space
_DIGIT = re.compile(r"\d")
_LONG_NUMBER = re.compile(r"\b[1-9][0-9]{2,}\b")
_RIVAL = re.compile("sfr|orange|bouyg|sosh")
_OPERATOR = re.compile("free|oqee|iliad|xavier75")
_PRIVATE_HANDLE = re.compile(rf"@(?!.*(?:{_OPERATOR.pattern}|{_RIVAL.pattern}))\w{{1,30}}", re.ASCII | re.IGNORECASE)
_LINK, _SOMEONE, _START = "§", "@", "^"


class _Traits(NamedTuple):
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


_FACTS = struct.Struct(f"<{3 + len(_Traits._fields)}I")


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


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


@lru_cache(maxsize=50_000)
def _describe(token: str) -> tuple[str, bytes]:
    """A token's letters; and packed, the hashes of its spelling and stem (0 if short), its theme and its traits."""
    spelling = _spelling(token)
    word, mention, operator = spelling[:1].isalpha(), spelling.startswith("@"), bool(_OPERATOR.search(spelling))
    traits = _Traits(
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
    stem = _hash(spelling[:5]) if len(spelling) > 2 else 0
    letters = without_repeats(spelling)
    return f" {letters} " if letters else "", _FACTS.pack(_hash(spelling), stem, theme_of(letters), *traits)


@lru_cache(maxsize=50_000)
def _read_chunk(chunk: str) -> tuple[str, bytes, list[int]]:
    """`_describe` for the tokens between two spaces, and the terms of signs. Most chunks come back, which wins time."""
    # The numbers of orders, tickets and phones are all new, and all read alike.
    if (alike := _LONG_NUMBER.sub(lambda number: "1" * len(number[0]), chunk)) != chunk:
        return _read_chunk(alike)
    described = [_describe(token) for token in _TOKEN.findall(chunk[:_MAX_CHUNK])]
    terms = signs.shipped().terms(_plain(chunk[:_MAX_CHUNK]).partition("http")[0])
    return "".join(letters for letters, _ in described), b"".join(facts for _, facts in described), terms


def _usual(chunk: str) -> str:
    """Links all read alike, and so do private handles. As each is new, they would otherwise miss the cache."""
    if chunk[0] == "@" and _PRIVATE_HANDLE.fullmatch(chunk):
        return "@x"
    return "https://x" if chunk.startswith("https://t.co/") else chunk


def _expand(sizes: Array, ids: Array, rows: Array) -> tuple[Array, Array]:
    """Chunk `i` owns the next `sizes[i]` lines of a table. Gives the row and the line of each use of a line."""
    used = sizes[ids]
    offsets = np.cumsum(sizes)[ids] - np.cumsum(used)
    return np.repeat(rows, used), np.repeat(offsets, used) + np.arange(used.sum())


class _Tokens:
    """The tokens of many texts, end to end. Each text opens with a start token, so none is empty."""

    def __init__(self, texts: Iterable[str]) -> None:
        split = [[_START, *decode(text).split()[:_MAX_CHUNKS]] for text in texts]
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.chunk_ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.int64)
        self.chunk_rows = np.repeat(np.arange(len(split)), list(map(len, split)))
        self.letters, facts, terms = zip(*map(_read_chunk, map(_usual, numbers)), strict=True)
        sizes = np.fromiter(map(len, facts), np.int64) // _FACTS.size
        self.rows, lines = _expand(sizes, self.chunk_ids, self.chunk_rows)
        self.starts = np.searchsorted(self.rows, np.arange(len(split)))
        table = np.frombuffer(b"".join(facts), "<u4").reshape(sizes.sum(), -1).take(lines, axis=0)
        self.words, self.stems, self.themes = np.ascontiguousarray(table[:, :3].T, np.uint64)
        self.traits = table[:, 3:]
        rows, lines = _expand(np.fromiter(map(len, terms), np.int64), self.chunk_ids, self.chunk_rows)
        self.signs = signs.shipped().find(np.fromiter(chain.from_iterable(terms), np.int64)[lines], rows, len(split))


def _join(first: Array, second: Array) -> Array:
    joined: Array = first * _MIXER + second
    return joined


def _letters(tokens: _Tokens) -> tuple[Array, Array]:
    """Runs of 3 to 5 characters inside a token, which has a space at each end."""
    codes = np.frombuffer("".join(tokens.letters).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    run, inside = _join(codes, np.roll(codes, -1)), np.ones(len(codes), bool)
    runs, fits = [], []
    for last in range(2, 5):
        run, inside = _join(run, np.roll(codes, -last)), inside & (np.roll(codes, 1 - last) != ord(" "))
        runs.append(run)
        fits.append(inside)
    kept = np.flatnonzero(np.stack(fits, axis=1))
    ends = np.cumsum(np.fromiter(map(len, tokens.letters), np.int64))
    sizes = np.diff(np.searchsorted(kept, ends * len(runs)), prepend=0)
    rows, lines = _expand(sizes, tokens.chunk_ids, tokens.chunk_rows)
    return rows, np.stack(runs, axis=1).take(kept)[lines]


def _neighbours(tokens: _Tokens) -> tuple[Array, Array]:
    # A text's last token meets the next text's start token, which so stands for "the end" whatever follows.
    return tokens.rows, _join(tokens.words, np.roll(tokens.words, -1))


def _pairs(tokens: _Tokens) -> tuple[Array, Array]:
    """Two stems close to each other, in either order."""
    rows, stems = tokens.rows[tokens.stems > 0], tokens.stems[tokens.stems > 0]
    found_rows, hashes = [], []
    for gap in range(1, _PAIR_WINDOW + 1):
        same = rows[gap:] == rows[:-gap]
        first, second = stems[:-gap][same], stems[gap:][same]
        found_rows.append(rows[gap:][same])
        hashes.append(_join(np.minimum(first, second), np.maximum(first, second)))
    return np.concatenate(found_rows), np.concatenate(hashes)


def _themes(tokens: _Tokens) -> tuple[Array, Array]:
    # The start token counts too, so that a lone theme is not scaled up to its family's whole share.
    kept = np.concatenate([tokens.starts, np.flatnonzero(tokens.themes)])
    return tokens.rows[kept], tokens.themes[kept]


def _phrases(tokens: _Tokens) -> tuple[Array, Array]:
    """One theme soon after another: "plus d'internet" and "sans wifi" are the same phrase."""
    themed = np.flatnonzero(tokens.themes)
    first = np.concatenate([themed[:-gap] for gap in range(1, _PHRASE_WINDOW + 1)])
    second = np.concatenate([themed[gap:] for gap in range(1, _PHRASE_WINDOW + 1)])
    near = (second - first <= _PHRASE_WINDOW) & (tokens.rows[first] == tokens.rows[second])
    return tokens.rows[first[near]], _join(tokens.themes[first[near]], tokens.themes[second[near]])


def _shape(tokens: _Tokens, has_parent: Array) -> tuple[Array, Array]:
    """What words miss: the length, who is addressed, and what is absent, such as any mention of the operator."""
    totals: Any = _Traits(*np.add.reduceat(tokens.traits, tokens.starts).astype(np.int64).T)
    opening: Any = _Traits(*np.roll(tokens.traits, -1, axis=0)[tokens.starts].astype(np.int64).T)
    operator = np.sign(totals.operator_mention) + np.sign(totals.operator_name)
    facts = [
        np.frexp(totals.word + 1)[1],
        operator,
        2 * operator + np.sign(totals.rival),
        opening.mention + opening.operator_mention + 2 * opening.rival,
        2 * np.sign(totals.link) + opening.mention,
        np.minimum(totals.capitals, 3),
        np.sign(totals.question_marks),
        np.minimum(totals.exclamation_marks, 3),
        has_parent,
    ]
    values = np.stack(facts, axis=1) * len(facts) + np.arange(len(facts))
    return np.repeat(np.arange(len(values)), len(facts)), values.ravel().astype(np.uint64)


def _named(names: Iterable[str], found: Array) -> tuple[Array, Array]:
    rows, columns = np.nonzero(found)
    return rows, np.array([_hash(name) for name in names], np.uint64)[columns]


def _signs(found: Array) -> tuple[Array, Array]:
    """Each sign, and how many of each group there are. Absence tells too: praise is sincere when it is alone."""
    declared = signs.shipped()
    counts = found.astype(np.float32) @ declared.membership
    tallies = {"no": counts == 0, "two": counts > 1, "three": counts > 2, "none up to": counts.cumsum(axis=1) == 0}
    names = [*declared.names, *(f"{tally} {group}" for tally in tallies for group in declared.groups)]
    return _named(names, np.hstack([found, *tallies.values()]))


def _sign_pairs(found: Array) -> tuple[Array, Array]:
    """Two signs anywhere in a tweet: thanks with an outage, or a wait with a move."""
    rows, hashes = _named(signs.shipped().names, found)
    later = np.searchsorted(rows, rows, side="right") - np.arange(len(rows)) - 1
    first = np.repeat(np.arange(len(rows)), later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    return rows[first], _join(np.minimum(hashes[first], hashes[second]), np.maximum(hashes[first], hashes[second]))


def extract(questions: Sequence[Question]) -> sparse.csr_array:
    """For each of one or more questions, a row with a 1 in the bucket of every feature that it has."""
    tokens = _Tokens(question.full_text for question in questions)
    parents = _Tokens(question.ctx_before or "" for question in questions)
    families = {
        "letters": _letters(tokens),
        "neighbours": _neighbours(tokens),
        "pairs": _pairs(tokens),
        "shape": _shape(tokens, np.array([bool(question.ctx_before) for question in questions])),
        "parent": (np.delete(parents.rows, parents.starts), np.delete(parents.words, parents.starts)),
        "themes": _themes(tokens),
        "phrases": _phrases(tokens),
        "signs": _signs(tokens.signs),
        "sign pairs": _sign_pairs(tokens.signs),
        "parent's signs": _named(signs.shipped().names, parents.signs),
    }
    cells = []
    for family, name in enumerate(FAMILIES):
        rows, hashes = families[name]
        buckets = ((hashes * _MIXER) >> np.uint64(64 - FAMILY_BITS)).view(np.int64)
        cells.append(rows << 32 | family << FAMILY_BITS | buckets)
    ordered = np.sort(np.concatenate(cells))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    starts = np.searchsorted(distinct, np.arange(len(questions) + 1) << 32).astype(np.int32)
    columns = (distinct & 0xFFFFFFFF).astype(np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(questions), BUCKETS))
