"""Tweets as sets of hashed features, computed for a whole batch in numpy.

Saved models are tied to these hashes, so a family never changes. A new one goes last, and older models ignore it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from freemind_dagster.classifier import signs
from freemind_dagster.classifier.tokens import MIXER, Tokens, Traits, hash_of, join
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

_PAIR_WINDOW, _PHRASE_WINDOW = 5, 3


def _neighbours(tokens: Tokens) -> tuple[Array, Array]:
    # A text's last token meets the next text's start token, which so stands for "the end" whatever follows.
    return tokens.rows, join(tokens.words, np.roll(tokens.words, -1))


def _pairs(tokens: Tokens) -> tuple[Array, Array]:
    """Two stems close to each other, in either order."""
    rows, stems = tokens.rows[tokens.stems > 0], tokens.stems[tokens.stems > 0]
    found_rows, hashes = [], []
    for gap in range(1, _PAIR_WINDOW + 1):
        same = rows[gap:] == rows[:-gap]
        first, second = stems[:-gap][same], stems[gap:][same]
        found_rows.append(rows[gap:][same])
        hashes.append(join(np.minimum(first, second), np.maximum(first, second)))
    return np.concatenate(found_rows), np.concatenate(hashes)


def _themes(tokens: Tokens) -> tuple[Array, Array]:
    # The start token counts too, so that a lone theme is not scaled up to its family's whole share.
    kept = np.concatenate([tokens.starts, np.flatnonzero(tokens.themes)])
    return tokens.rows[kept], tokens.themes[kept]


def _phrases(tokens: Tokens) -> tuple[Array, Array]:
    """One theme soon after another: "plus d'internet" and "sans wifi" are the same phrase."""
    themed = np.flatnonzero(tokens.themes)
    first = np.concatenate([themed[:-gap] for gap in range(1, _PHRASE_WINDOW + 1)])
    second = np.concatenate([themed[gap:] for gap in range(1, _PHRASE_WINDOW + 1)])
    near = (second - first <= _PHRASE_WINDOW) & (tokens.rows[first] == tokens.rows[second])
    return tokens.rows[first[near]], join(tokens.themes[first[near]], tokens.themes[second[near]])


def _shape(tokens: Tokens, has_parent: Array) -> tuple[Array, Array]:
    """What words miss: the length, who is addressed, and what is absent, such as any mention of the operator."""
    totals: Any = Traits(*np.add.reduceat(tokens.traits, tokens.starts).astype(np.int64).T)
    opening: Any = Traits(*np.roll(tokens.traits, -1, axis=0)[tokens.starts].astype(np.int64).T)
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
    return rows, np.array([hash_of(name) for name in names], np.uint64)[columns]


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
    return rows[first], join(np.minimum(hashes[first], hashes[second]), np.maximum(hashes[first], hashes[second]))


def _as_free(question: Question, text: str) -> str:
    """The models know one brand."""
    return question.brand.as_free(decode(text)) if question.brand.key else text


def extract(questions: Sequence[Question]) -> sparse.csr_array:
    """For each of one or more questions, a row with a 1 in the bucket of every feature that it has."""
    tokens = Tokens(_as_free(question, question.full_text) for question in questions)
    parents = Tokens(_as_free(question, question.ctx_before or "") for question in questions)
    families = {
        "letters": tokens.letters(),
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
        buckets = ((hashes * MIXER) >> np.uint64(64 - FAMILY_BITS)).view(np.int64)
        cells.append(rows << 32 | family << FAMILY_BITS | buckets)
    ordered = np.sort(np.concatenate(cells))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    starts = np.searchsorted(distinct, np.arange(len(questions) + 1) << 32).astype(np.int32)
    columns = (distinct & 0xFFFFFFFF).astype(np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(questions), BUCKETS))
