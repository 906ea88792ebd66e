"""Texts as hashed words, word pairs and character n-grams, computed for a whole batch in numpy."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.text import decode

Array = NDArray[Any]

BITS = 20
BUCKETS = 1 << BITS
_PRIME = np.uint64(0x9E3779B97F4A7C15)
_TOKEN = re.compile(r"https?://\S+|[@#]?\w{1,30}|[!?.]{2,3}|[^\s,]")
_ACCENTS = re.compile("[\u0300-\u036f\ufe0f]")
_DIGIT = re.compile(r"\d")


def _spelling(token: str) -> str:
    if token.startswith("http"):
        return "§"
    token = _DIGIT.sub("0", _ACCENTS.sub("", unicodedata.normalize("NFKD", token.lower())))
    return "@" if token.startswith("@") and "free" not in token else token


def _bucket(hashes: Array) -> Array:
    return ((hashes * _PRIME) >> np.uint64(64 - BITS)).astype(np.int32)


def _rows(columns: Array, counts: Array, width: int) -> sparse.csr_array:
    starts = np.concatenate([[0], np.cumsum(counts)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(counts), width))


def _pieces(words: Sequence[str]) -> tuple[Array, sparse.csr_array]:
    """Each word's hash, and its character n-grams."""
    sizes = np.array([len(word) + 2 for word in words], dtype=np.int64)
    letters = np.frombuffer("".join(f" {word} " for word in words).encode("utf-32-le", "replace"), np.uint32)
    codes = letters.astype(np.uint64)
    ends = np.cumsum(sizes)
    left = np.repeat(ends, sizes) - np.arange(len(codes))
    whole = np.add.reduceat(codes * _PRIME ** left.astype(np.uint64), ends - sizes)
    grams, rolling = [], codes
    for shift in range(1, 5):
        rolling = rolling * _PRIME + np.roll(codes, -shift)
        grams.append(np.where(left > shift, _bucket(rolling), -1))
    table = np.stack(grams, axis=1)
    return whole, _rows(table[table >= 0], np.add.reduceat((table >= 0).sum(1), ends - sizes), BUCKETS)


@dataclass(frozen=True)
class Features:
    words: sparse.csr_array
    pieces: sparse.csr_array
    terms: sparse.csr_array


def extract(questions: Sequence[Question]) -> Features:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    flat: list[int] = []
    counts = []
    for question in questions:
        tokens = ["^", *_TOKEN.findall(decode(question.full_text))]
        flat += map(numbers.__getitem__, tokens)
        counts.append(len(tokens))
    whole, pieces = _pieces([_spelling(token) for token in numbers])
    ids, sizes = np.array(flat), np.array(counts)
    following = np.roll(whole[ids], -1)
    following[np.cumsum(sizes) - 1] = 0
    terms = np.stack([_bucket(whole[ids]), _bucket((whole[ids] >> np.uint64(7)) * _PRIME + following)], axis=1)
    return Features(_rows(ids, sizes, len(numbers)), pieces, _rows(terms.ravel(), 2 * sizes, BUCKETS))
