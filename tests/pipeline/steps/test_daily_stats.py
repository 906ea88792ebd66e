import pytest

from tests.support.exports import tweet

pytestmark = pytest.mark.slow


def test_a_days_row_counts_tweets_authors_kinds_and_engagement(home):
    home.load(
        [
            tweet(1, by="Ana", favorite_count=0),
            tweet(2, by="ana", favorite_count=1, retweet_count=3, in_reply_to=1),
            tweet(3, by="ana", reply_count=8, in_reply_to=1, quoted_status=2),
            tweet(4, by="bob", retweeted_status=1),
            tweet(4, by="bob"),
            tweet(5, at="2024-03-05 10:00"),
        ]
    )
    first, second = home.rows("SELECT * EXCLUDE (day) FROM daily_stats ORDER BY day")
    assert first == {
        **{"tweets": 4, "authors": 2, "replies": 2, "retweets": 1, "quotes": 1},
        **{"reply_share": 0.5, "retweet_share": 0.25, "quote_share": 0.25},
        **{"engagement_q1": 2, "engagement_median": 4, "engagement_q3": 6},
        "top_authors": [{"screen_name": "Ana", "tweets": 3}, {"screen_name": "bob", "tweets": 1}],
    }
    assert (second["tweets"], second["engagement_median"]) == (1, None)
