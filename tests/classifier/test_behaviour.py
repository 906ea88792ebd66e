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


def test_the_corpus_holds_none_of_them(invented):
    assert {tweet.lower() for tweet in TWEETS} & {row.question.full_text.lower() for row in invented} == set()
