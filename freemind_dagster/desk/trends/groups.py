"""Recurring subjects among the tweets that fit no value of a label well.

A group is defined by its words, and not by a place among clusters. Nothing is random, and a tweet is in a group for its
own words alone, so groups stay as they are from run to run, and grow as tweets come.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations

from freemind_dagster.desk import terms
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import Declaration
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.text import decode
from freemind_dagster.domain.trends import Example
from freemind_dagster.storage.queries import trends
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

MOST_TWEETS = 20_000
FEWEST_CUSTOMERS = 6
_MOST_WORDS_READ, _MOST_WORDS, _FEWEST_WORDS = 50, 8, 3
_LIFT = 6
"""How many times more often than by chance words must go together."""
_WORD_SHARE, _WORD_CHANCE = 0.25, 0.001
_MISFIT_SHARE = 0.6
_CATCH_ALL = ("autre", "autres", "divers")


@dataclass(frozen=True)
class Group:
    name: str
    """Its two founding words."""
    words: list[str]
    customers: int
    first: date
    last: date
    tweets: list[Example]
    """Those that have the most of its words come first."""


def of(db: Db, label: Declaration, window: Window, doubt_below: float) -> list[Group]:
    if not label.default:
        raise InputError(f"{label.name} has fixed values. Groups are for a label of labels.toml, such as motif.")
    rows = trends.latest(db, label.name, label.confidence, window, MOST_TWEETS)
    return find(rows, [_is_misfit(row, doubt_below) for row in rows])


def _is_misfit(row: Row, doubt_below: float) -> bool:
    """A person's decision has a confidence of 1."""
    return row["value"] in (None, *_CATCH_ALL) or (row["certainty"] is not None and row["certainty"] < doubt_below)


def find(rows: Sequence[Row], misfit: Sequence[bool]) -> list[Group]:
    """The largest first. Each row has `id`, `day`, `author` and `text`."""
    tweets = _Tweets(rows, misfit)
    left, groups = set(tweets.misfits), []
    for pair in tweets.founding_pairs():
        core = tweets.having[pair[0]] & tweets.having[pair[1]]
        if tweets.customers(core & left) < max(FEWEST_CUSTOMERS, tweets.customers(core & tweets.misfits) / 2):
            continue  # an earlier group has them
        words = [*pair, *tweets.companions(core & tweets.misfits, pair)][:_MOST_WORDS]
        shared = Counter(row for word in words for row in tweets.having[word] & left)
        rich = {row for row, count in shared.items() if count >= _FEWEST_WORDS}
        if tweets.customers(rich) < FEWEST_CUSTOMERS:
            continue  # two words that go together with little else are a turn of phrase
        members = rich | (core & left)
        left -= members
        groups.append(tweets.group(words, sorted(members, key=lambda row: (-shared[row], rows[row]["id"]))))
    return sorted(groups, key=lambda group: (-group.customers, group.name))


class _Tweets:
    """Rows are known by their place."""

    def __init__(self, rows: Sequence[Row], misfit: Sequence[bool]) -> None:
        self._rows, self._words = rows, [_stems(row["text"]) for row in rows]
        self.misfits = {row for row, is_misfit in enumerate(misfit) if is_misfit}
        self.having: defaultdict[str, set[int]] = defaultdict(set)
        for row, words in enumerate(self._words):
            for word in words:
                self.having[word].add(row)

    def customers(self, rows: set[int]) -> int:
        return len({self._rows[row]["author"] for row in rows})

    def founding_pairs(self) -> list[tuple[str, str]]:
        """Two words that go together, mostly in tweets that fit no value. The most telling come first."""
        recurring = {word for word, rows in self.having.items() if len(rows & self.misfits) >= FEWEST_CUSTOMERS}
        pairs = Counter(
            pair for row in self.misfits for pair in combinations(sorted(self._words[row].keys() & recurring), 2)
        )
        scores = {}
        for pair in (pair for pair, count in pairs.items() if count >= FEWEST_CUSTOMERS):
            first, second = (self.having[word] for word in pair)
            both = first & second
            lift = len(both) * len(self._rows) / (len(first) * len(second))
            customers = self.customers(both & self.misfits)
            if lift >= _LIFT and customers >= _MISFIT_SHARE * self.customers(both):
                scores[pair] = customers * math.log(lift)
        return sorted(scores, key=lambda pair: (-scores[pair], pair))

    def companions(self, core: set[int], pair: tuple[str, str]) -> list[str]:
        """The other words that set these tweets apart, commonest first. One customer's habits don't count."""
        used = {word for row in core for word in self._words[row]} - set(pair)
        size, counts = self.customers(core), {word: self.customers(self.having[word] & core) for word in used}

        def tells(word: str) -> bool:
            count, expected = counts[word], size * len(self.having[word]) / len(self._rows)
            by_chance = count * math.log(expected) - expected - math.lgamma(count + 1)
            return count >= max(3, _WORD_SHARE * size, _LIFT * expected) and by_chance < math.log(_WORD_CHANCE)

        return sorted(filter(tells, used), key=lambda word: (-counts[word], word))

    def group(self, words: Sequence[str], members: Sequence[int]) -> Group:
        rows = [self._rows[row] for row in members]
        spellings = [Counter(self._words[row][w] for row in members if w in self._words[row]) for w in words]
        return Group(
            name="-".join(words[:2]),
            words=[max(sorted(counts), key=counts.__getitem__) for counts in spellings if counts],
            customers=self.customers(set(members)),
            first=min(row["day"] for row in rows),
            last=max(row["day"] for row in rows),
            tweets=[Example(id=row["id"], text=decode(row["text"])) for row in rows],
        )


def _stems(text: str) -> Mapping[str, str]:
    """A text's first words as they are written, by a form that their plural shares."""
    words = list(terms.words(text).items())[:_MOST_WORDS_READ]
    return {key.removesuffix("s") if len(key) > 4 else key: word for key, word in words}
