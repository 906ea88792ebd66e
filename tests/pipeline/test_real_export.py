import pytest

from tests.support.exports import read_export
from tests.support.homes import RESULT, TestHome

pytestmark = pytest.mark.slow


def test_the_real_export_gives_every_row_unchanged_with_its_parent(home, real_data):
    export = real_data / "free_tweet_export.csv"
    assert "6,375 tweets in all" in home.cli("run", export).out
    rows, tweets = read_export(export), home.tweets()
    texts = {row["id"]: row["full_text"] for row in rows}
    assert {id: row["full_text"] for id, row in tweets.items()} == texts
    parents = {row["id"]: texts[row["in_reply_to"]][:800] for row in rows if row["in_reply_to"] in texts}
    assert {id: row["ctx_before"] for id, row in tweets.items() if row["ctx_before"]} == parents
    assert len(parents) == 3413
    assert home.value("SELECT count(*) FROM tweets_enriched WHERE label_source = 'rule'") == 3111
    assert home.value("SELECT count(*) FROM daily_stats") == 317


def test_two_overlapping_halves_later_first_give_the_same_rows(real_home, real_data, tmp_path):
    rows = read_export(real_data / "free_tweet_export.csv")
    halves = TestHome(tmp_path / "halves")
    halves.load(rows[3000:])
    halves.load(rows[:3400])
    assert halves.rows(RESULT) == real_home.rows(RESULT)
