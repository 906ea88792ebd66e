"""The order of requests, which decides how often a server reads each tweet."""

import threading
from itertools import groupby

import pytest

from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import FIRST_LABELS
from tests.support.oracle import target_of

pytestmark = pytest.mark.slow

TWEETS = [Question(str(number), f"tweet {number}") for number in range(24)]


def test_with_a_slot_for_each_request_a_tweet_has_one_in_flight_at_a_time(serve, labeller):
    step, rounds = threading.Barrier(4, timeout=20), {}

    def in_step(call):
        rounds.setdefault((call.number - 1) // 4, set()).add(target_of(call))
        step.wait()

    assert len(list(labeller(serve(in_step)).answer(TWEETS, FIRST_LABELS))) == 24
    assert [len(tweets) for tweets in rounds.values()] == [4] * 30
    assert [len(list(same)) for _, same in groupby(rounds.values())] == [5] * 6


def test_with_one_slot_a_tweets_requests_follow_each_other_in_its_queue(serve, labeller, backend):
    server = serve(latency=0.02, slots=1)
    server.gives_timings = True
    assert len(list(labeller(server, backend).answer(TWEETS, FIRST_LABELS))) == 24
    # Once for A1 to A4 and once for A5 at best, and five times if the four threads each kept a tweet.
    assert len(list(groupby(map(target_of, server.calls)))) < 3 * len(TWEETS)
