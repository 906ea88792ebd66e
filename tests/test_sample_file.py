"""The sample export has the real export's format, shows what the product is for, and copies no other text."""

import csv
import json
import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

import pytest

from freemind_dagster.domain.text import decode
from freemind_dagster.domain.tweet import DAY_ZONE, Tweet
from tests.support.paths import REPOSITORY, SAMPLE

LINKS = ("in_reply_to", "retweeted_status", "quoted_status")
OFFICIAL = {"free", "Freebox", "Free_1337"}
SNOWFLAKE_EPOCH_MS = 1288834974657


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def posted(row):
    return datetime.strptime(row["created_at"], "%Y-%m-%d %H:%M:%S %z")


def day(row):
    return posted(row).astimezone(DAY_ZONE).date()


def runs_of_eight_words(rows):
    runs = set()
    for row in rows:
        for column in ("full_text", "ctx_before"):
            words = re.findall(r"\w+", re.sub(r"https?://\S+", " ", decode(row.get(column, ""))).casefold())
            runs.update(" ".join(words[start : start + 8]) for start in range(len(words) - 7))
    return runs


@pytest.fixture(scope="module")
def rows():
    return read(SAMPLE)


@pytest.fixture(scope="module")
def tweets(rows):
    return {row["id"]: row for row in rows}


def test_the_file_is_written_as_the_exporter_writes(rows):
    header, *lines = SAMPLE.read_bytes().decode().removesuffix("\n").split("\n")
    columns = [name for name in Tweet.model_fields if name not in ("metadata", "extra")]
    quoted = r'"(?:[^"\r]|"")*"'
    form = re.compile(rf'(?:{quoted},){{12}}(?:\d+,){{5}}(?:\d+|"null"),(?:(?:true|false),){{3}}{quoted}')

    assert header == "\ufeff" + ",".join(columns)
    assert len(lines) == len(rows)
    assert [line for line in lines if not form.fullmatch(line)] == []
    assert all(isinstance(json.loads(row[column]), list) for row in rows for column in ("media", "media_tags"))


@pytest.mark.slow
def test_the_columns_are_those_of_the_real_export(rows, real_data):
    assert list(rows[0]) == list(read(real_data / "free_tweet_export.csv")[0])


def test_a_few_hundred_tweets_cover_every_day_of_two_weeks(tweets):
    assert 300 <= len(tweets) <= 400
    assert {day(row) for row in tweets.values()} == {date(2025, 3, 3) + timedelta(days=n) for n in range(14)}


def test_an_id_holds_the_time_of_its_tweet(rows):
    for row in rows:
        assert ((int(row["id"]) >> 22) + SNOWFLAKE_EPOCH_MS) // 1000 == posted(row).timestamp()


def test_six_rows_are_exact_copies(rows, tweets):
    assert len(rows) - len(tweets) == 6
    assert all(row == tweets[row["id"]] for row in rows)


@pytest.mark.parametrize("link", LINKS)
def test_links_lead_to_earlier_tweets_of_the_file(tweets, link):
    linked = [row for row in tweets.values() if row[link] != "null"]

    assert linked
    assert all(posted(tweets[row[link]]) < posted(row) for row in linked)


def test_threads_cross_days(tweets):
    replies = [row for row in tweets.values() if row["in_reply_to"] != "null"]

    assert sum(day(row) != day(tweets[row["in_reply_to"]]) for row in replies) >= 20


def test_the_operator_answers_some_customers_and_not_others(tweets):
    answered = {row["in_reply_to"] for row in tweets.values() if row["screen_name"] == "Freebox"}
    customers = {row["id"] for row in tweets.values() if row["screen_name"] not in OFFICIAL}

    assert len(customers & answered) >= 50
    assert len(customers - answered) >= 50


def test_one_evening_is_an_outage_with_an_official_notice(tweets):
    authors = defaultdict(set)
    for row in tweets.values():
        if row["screen_name"] not in OFFICIAL:
            authors[day(row), posted(row).hour].add(row["screen_name"])
    bursts = {hour for hour, handles in authors.items() if len(handles) > 5}
    replies = Counter(row["in_reply_to"] for row in tweets.values())
    notice = tweets[max(tweets, key=lambda tweet_id: replies[tweet_id])]

    assert bursts == {(date(2025, 3, 11), 19), (date(2025, 3, 11), 20)}
    assert notice["screen_name"] == "Free_1337"
    assert (day(notice), posted(notice).hour) in bursts
    assert all(any(row[link] == notice["id"] for row in tweets.values()) for link in LINKS)


@pytest.mark.parametrize("pattern", [r"^=", r"^\+", r"^-", r"\\n", "&amp;", "<script>", r"\]\(https", "/status/", '"'])
def test_some_texts_are_awkward_for_pages_and_spreadsheets(rows, pattern):
    assert any(re.search(pattern, row["full_text"]) for row in rows)


def test_customers_and_addresses_are_fictitious(rows, tweets):
    own_addresses = {row["url"] for row in tweets.values()}
    for row in rows:
        assert row["screen_name"] in OFFICIAL or re.fullmatch(r"demo_\d{3}", row["screen_name"])
        for address in re.findall(r'https?://[^\s"]+', " ".join(row.values())):
            assert address.startswith("https://example.org/") or address in own_addresses


def test_no_text_shares_eight_words_with_the_training_corpus(rows):
    assert runs_of_eight_words(rows) & runs_of_eight_words(read(REPOSITORY / "data" / "training_corpus.csv")) == set()


@pytest.mark.slow
def test_no_text_shares_eight_words_with_the_real_export(rows, real_data):
    assert runs_of_eight_words(rows) & runs_of_eight_words(read(real_data / "free_tweet_export.csv")) == set()
