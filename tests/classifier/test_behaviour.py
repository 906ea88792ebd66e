import re

import pytest

from tests.support.behaviour import KINDS, misses

TWEETS = [tweet for kind in KINDS.values() for tweet in kind["tweets"]]


@pytest.mark.parametrize("kind", KINDS)
def test_three_quarters_of_each_kind_are_right(shipped, kind):
    wrong = misses(shipped, kind)
    assert len(wrong) <= 0.25 * len(KINDS[kind]["tweets"]), wrong


def test_92_percent_of_all_are_right(shipped):
    wrong = [tweet for kind in KINDS for tweet in misses(shipped, kind)]
    assert len(wrong) <= 0.08 * len(TWEETS), wrong


def words(text):
    return frozenset(re.findall(r"\w+", re.sub(r"https?://\S+|@\w+", " ", text.lower())))


def test_the_corpus_holds_none_of_them_nor_a_near_copy(invented):
    learnt = {words(row.question.full_text) for row in invented}
    suite = {words(tweet): tweet for tweet in TWEETS}
    copies = [
        tweet
        for one, tweet in suite.items()
        if any(len(one & other) > 0.7 * len(one | other) for other in learnt if abs(len(one) - len(other)) < 5)
    ]
    assert copies == []
