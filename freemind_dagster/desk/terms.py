"""The words that set some tweets apart, and the subjects that they mention."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from freemind_dagster.domain import bundle
from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.text import decode

_SHOWN = 6
_TOPIC_SHARE = 0.2
_LINK_OR_HANDLE = re.compile(r"https?://\S+|@\w+")
_WORD = re.compile(r"[^\W\d_]{3,30}|\b(?:[345]g|tv)\b")

_folded = lru_cache(maxsize=100_000)(fold)


class Topic(NamedTuple):
    is_service: bool
    """What an outage affects. Any other topic is something that makes customers react."""
    says: str
    words: frozenset[str]


@cache
def _vocabulary() -> dict[str, Any]:
    return tomllib.loads((bundle.DATA / "vocabulary.toml").read_text(encoding="utf-8"))


def _listed(text: str) -> frozenset[str]:
    return frozenset(fold(word.strip()) for word in text.split(","))


@cache
def _common() -> frozenset[str]:
    return _listed(_vocabulary()["common"])


@cache
def known_topics() -> dict[str, Topic]:
    return {
        name: Topic(table == "services", topic["says"], _listed(topic["words"]))
        for table in ("services", "subjects")
        for name, topic in _vocabulary()[table].items()
    }


@lru_cache(maxsize=4096)  # one incident's tweets are what the next is compared with
def words(text: str) -> Mapping[str, str]:
    """A text's words as they are written, by their folded form."""
    common, prose = _common(), _LINK_OR_HANDLE.sub(" ", decode(text))
    return {key: word for word in _WORD.findall(prose.lower()) if (key := _folded(word)) not in common}


def telling(during: Sequence[str], before: Sequence[str]) -> list[str]:
    """The words that several texts of `during` share, and that `before` has much less. One text for each author."""
    used = [words(text) for text in during]
    now, usual = Counter(key for text in used for key in text), Counter(key for text in before for key in words(text))
    lift = {key: (count / len(during)) / ((usual[key] + 1) / (len(before) + 20)) for key, count in now.items()}
    kept = [key for key, count in now.items() if count >= max(2, len(during) / 25) and lift[key] > 1.5]
    best = sorted(kept, key=lambda key: (-now[key] * math.log(lift[key]), key))[:_SHOWN]
    return [Counter(text[key] for text in used if key in text).most_common(1)[0][0] for key in best]


def topics(texts: Sequence[str], context: str = "") -> list[str]:
    """Those that `context` mentions, or a fifth of the texts and three at least. Commonest first."""
    enough, used, shared = max(3, len(texts) * _TOPIC_SHARE), [words(text) for text in texts], words(context)
    counts = {
        name: sum(not topic.words.isdisjoint(text) for text in used) + enough * (not topic.words.isdisjoint(shared))
        for name, topic in known_topics().items()
    }
    return sorted((name for name in counts if counts[name] >= enough), key=lambda name: -counts[name])
