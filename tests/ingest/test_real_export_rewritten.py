"""The real export, as each collector would have written it."""

import gzip
import html
import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from freemind_dagster.domain.labels import LABELS
from tests.ingest.forms import as_csv, as_jsonl, read_file
from tests.support.exports import read_export
from tests.support.homes import TestHome

pytestmark = pytest.mark.slow

LINKS = {"in_reply_to": "replied_to", "retweeted_status": "retweeted", "quoted_status": "quoted"}
SAME = f"""SELECT id, created_at, screen_name, {", ".join((*LINKS, *LABELS))}, checker_status, first_reply_at, flags
           FROM tweets_enriched ORDER BY id"""


def tweets_of(folder):
    """With what X itself serves: real line breaks, and nothing for a missing link."""
    return [
        row
        | {link: None if row[link] == "null" else row[link] for link in LINKS}
        | {"at": datetime.fromisoformat(row["created_at"]).astimezone(UTC)}
        | {"text": row["full_text"].replace("\\n", "\n").replace("\\r", "\r")}
        for row in read_export(folder / "free_tweet_export.csv")
    ]


def old_date(row):
    return f"{row['at']:%a %b %d %H:%M:%S +0000 %Y}"


def api_v1(rows):
    return as_jsonl(
        {
            "id_str": row["id"],
            "created_at": old_date(row),
            "text": row["text"][:140],
            "extended_tweet": {"full_text": row["text"]},
            "user": {"id_str": row["user_id"], "screen_name": row["screen_name"], "name": row["name"]},
            "in_reply_to_status_id_str": row["in_reply_to"],
            "quoted_status_id_str": row["quoted_status"],
        }
        | ({"retweeted_status": {"id_str": row["retweeted_status"]}} if row["retweeted_status"] else {})
        for row in rows
    )


def twarc2_in_gzip(rows):
    def page(rows):
        users = [{"id": row["user_id"], "username": row["screen_name"], "name": row["name"]} for row in rows]
        data = [
            {"id": row["id"], "created_at": row["at"].isoformat(), "text": row["text"], "author_id": row["user_id"]}
            | {"referenced_tweets": [{"type": kind, "id": row[link]} for link, kind in LINKS.items() if row[link]]}
            for row in rows
        ]
        return {"data": data, "includes": {"users": users}}

    return gzip.compress(as_jsonl(page(rows[start : start + 100]) for start in range(0, len(rows), 100)).encode())


def minet(rows):
    return as_csv(
        [
            {"id": row["id"], "timestamp_utc": int(row["at"].timestamp()), "text": html.unescape(row["text"])}
            | {"user_screen_name": row["screen_name"], "user_name": row["name"], "user_id": row["user_id"]}
            | dict(zip(("to_tweetid", "retweeted_id", "quoted_id"), map(row.get, LINKS), strict=True))
            for row in rows
        ]
    )


def snscrape(rows):
    return as_jsonl(
        {
            "_type": "snscrape.modules.twitter.Tweet",
            "id": int(row["id"]),
            "date": row["at"].isoformat(),
            "content": row["text"],
            "user": {"id": int(row["user_id"]), "username": row["screen_name"], "displayname": row["name"]},
            "inReplyToTweetId": row["in_reply_to"] and int(row["in_reply_to"]),
            "retweetedTweet": row["retweeted_status"] and {"id": int(row["retweeted_status"])},
            "quotedTweet": row["quoted_status"] and {"id": int(row["quoted_status"])},
        }
        for row in rows
    )


def apify(rows):
    return json.dumps(
        [
            {"id": row["id"], "twitterUrl": row["url"], "createdAt": old_date(row), "text": row["text"]}
            | {"fullText": row["text"][:140], "inReplyToId": row["in_reply_to"], "quoteId": row["quoted_status"]}
            | {"author": {"id": row["user_id"], "userName": row["screen_name"], "name": row["name"]}}
            | {"retweet": row["retweeted_status"] and {"id": row["retweeted_status"]}}
            for row in rows
        ]
    )


def renamed_in_parquet(rows):
    names = {"id": "tweet_id", "at": "date", "text": "texte", "screen_name": "auteur"}
    return pd.DataFrame(rows)[[*names, *LINKS]].rename(columns=names).to_parquet()


def twint(rows):
    return as_csv(
        [
            {"id": row["id"], "created_at": f"{row['at']:%Y-%m-%d %H:%M:%S} UTC", "tweet": row["text"]}
            | {"username": row["screen_name"], "link": row["url"]}
            for row in rows
        ]
    )


def twcs(rows):
    return as_csv(
        [
            {"tweet_id": row["id"], "author_id": row["screen_name"], "inbound": True, "created_at": old_date(row)}
            | {"text": row["text"], "in_response_to_tweet_id": row["in_reply_to"]}
            for row in rows
        ]
    )


def archive(rows):
    tweets = [
        {"id_str": row["id"], "created_at": old_date(row), "full_text": row["text"]}
        | ({"in_reply_to_status_id_str": row["in_reply_to"]} if row["in_reply_to"] else {})
        for row in rows
    ]
    return f"window.YTD.tweets.part0 = {json.dumps([{'tweet': tweet} for tweet in tweets], indent=2)}"


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("write", [api_v1, twarc2_in_gzip, minet, snscrape, apify, renamed_in_parquet])
def test_a_format_that_holds_every_link_gives_the_same_labels(real_home, real_data, tmp_path, write):
    other = TestHome(tmp_path / "other")
    other.load(saved(tmp_path / "file", write(tweets_of(real_data))))
    pairs = zip(other.rows(SAME), real_home.rows(SAME), strict=True)
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


@pytest.mark.parametrize(
    ("write", "held"), [(twint, ["screen_name"]), (twcs, ["screen_name", "in_reply_to"]), (archive, ["in_reply_to"])]
)
def test_another_format_gives_what_it_holds(real_data, tmp_path, write, held):
    rows = tweets_of(real_data)
    found = read_file(saved(tmp_path / "file", write(rows))).tweets
    assert [(one.id, one.created_at, one.full_text, *map(vars(one).get, held)) for one in found] == [
        tuple(map(row.get, ("id", "at", "text", *held))) for row in rows
    ]
