"""Other collectors' files, in each variant that their users have."""

import csv
import gzip
import io
import json
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from freemind_dagster.domain.tweet import EMBEDDED
from freemind_dagster.ingest import Refused
from tests.ingest.forms import COLLECTED, as_csv, as_jsonl, as_xlsx, assert_expected, id_at, read_file
from tests.support.homes import invoke

SAMPLES = {
    "api-v1-stream.jsonl": "X API v1.1",
    "api-v2-response.json": "X API v2",
    "twarc2-pages.jsonl": "X API v2",
    "x-archive.js": "X archive",
    "minet.csv": "minet",
    "twcs.csv": "Customer Support on Twitter",
    "apify.json": "Apify",
    "snscrape.jsonl": "snscrape",
    "twint.csv": "twint",
    "renamed-columns.csv": "any table",
    "french-no-author.csv": "any table",
    **dict.fromkeys(
        (
            *("authors-null.csv", "cut-retweet.json", "damaged-copy.csv", "whole-copy.csv", "mojibake.csv"),
            *("row-number-ids.csv", "twelve-hour-offset.csv"),
        ),
        "twitter-web-exporter",
    ),
}
WHOLE_ORIGINAL = "le rétablissement est prévu ce soir vers 22 h."


def text_of(name):
    return (COLLECTED / name).read_text(encoding="utf-8-sig")


def objects(name):
    text = text_of(name)
    return json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]


def table(name):
    return list(csv.DictReader(io.StringIO(text_of(name), newline="")))


def flattened():
    page = objects("api-v2-response.json")
    users, others = ({item["id"]: item for item in page["includes"][kind]} for kind in ("users", "tweets"))
    tweets = [tweet | {"author": users[tweet["author_id"]]} for tweet in page["data"]]
    for link in (link for tweet in tweets for link in tweet.get("referenced_tweets", ())):
        link |= others[link["id"]]
    return tweets


@pytest.mark.parametrize("name", SAMPLES)
def test_inspect_prints_each_samples_rows_and_names_its_map(name):
    printed = invoke("inspect", COLLECTED / name, "--rows")
    assert printed.code == 0, printed.err
    assert_expected([json.loads(line) for line in printed.out.splitlines()], name)
    assert SAMPLES[name] in invoke("inspect", COLLECTED / name).out


@pytest.mark.parametrize("name", SAMPLES)
def test_gzip_changes_nothing(read, name):
    result = read(gzip.compress((COLLECTED / name).read_bytes()))
    assert (result.tweets, result.report.compression) == (read_file(COLLECTED / name).tweets, "gzip")


@pytest.mark.parametrize("name", ["api-v1-stream.jsonl", "api-v2-response.json", "twarc2-pages.jsonl", "apify.json"])
def test_a_whole_file_of_the_api_gets_no_warning_and_has_urls(name):
    result = read_file(COLLECTED / name)
    assert (result.warnings, result.rejected) == ("", [])
    assert all(tweet.url.endswith(f"/{tweet.screen_name}/status/{tweet.id}") for tweet in result.tweets)


@pytest.mark.parametrize(
    "name", ["api-v1-stream.jsonl", "api-v2-response.json", "snscrape.jsonl", "twint.csv", "cut-retweet.json"]
)
def test_the_whole_original_of_a_cut_retweet_is_kept_beside_it(name):
    text, author = map(read_file(COLLECTED / name).tweets[-1].extra.get, EMBEDDED["retweeted_status"])
    assert (text.endswith(WHOLE_ORIGINAL), author) == (True, "Free_1337")


def posts_for_tweets():
    text = text_of("twarc2-pages.jsonl").replace('"tweets"', '"posts"')
    for old in ("note_tweet", "referenced_tweets", "edit_history_tweet_ids"):
        text = text.replace(old, old.replace("tweet", "post"))
    return text


def streamed():
    page = objects("api-v2-response.json")
    error = {"errors": [{"title": "operational-disconnect"}]}
    lines = [{"data": tweet, "includes": page["includes"], "matching_rules": [{"id": "1"}]} for tweet in page["data"]]
    return as_jsonl([error, {"meta": {"result_count": 0}}, *lines]) + '\r\n{"data": {"id": "18'


def twarc_csv():
    rows = pd.json_normalize(
        [
            {key: value for key, value in tweet.items() if key != "referenced_tweets"}
            | {f"referenced_tweets.{link['type']}.id": link["id"] for link in tweet.get("referenced_tweets", ())}
            | {"edit_history_tweet_ids": json.dumps(tweet["edit_history_tweet_ids"])}
            for tweet in flattened()
        ]
    )
    return rows.to_csv(index=False)


def as_parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_struct_array(pa.array(rows)), out)
    return out.getvalue()


def v1_tweets():
    return [tweet for tweet in objects("api-v1-stream.jsonl") if "id" in tweet]


def extended_mode():
    return [
        {key: value for key, value in tweet.items() if key not in ("text", "extended_tweet")}
        | {"full_text": tweet.get("extended_tweet", {}).get("full_text", tweet["text"]), "id": float(tweet["id"])}
        for tweet in v1_tweets()
    ]


def with_errors():
    return json.dumps(objects("api-v2-response.json") | {"errors": [{"title": "Not Found Error", "value": "1"}]})


VARIANTS = {
    "v2 with posts for tweets": ("api-v2-response", posts_for_tweets),
    "v2 with errors beside data": ("api-v2-response", with_errors),
    "v2 pages in an array": ("api-v2-response", lambda: json.dumps(objects("twarc2-pages.jsonl"))),
    "v2 begun on its first line": ("api-v2-response", lambda: text_of("api-v2-response.json").replace("\n", "", 1)),
    "v2 flattened": ("api-v2-response", lambda: as_jsonl(flattened())),
    "v2 streamed": ("api-v2-response", streamed),
    "v2 as CSV": ("api-v2-response", twarc_csv),
    "v2 through pandas": ("api-v2-response", lambda: pd.DataFrame(flattened()).to_csv()),
    "v2 as Parquet": ("api-v2-response", lambda: as_parquet(flattened())),
    "v1.1 search": ("api-v1-stream", lambda: json.dumps({"statuses": v1_tweets(), "search_metadata": {}}, indent=1)),
    "v1.1 extended": ("api-v1-stream", lambda: json.dumps(extended_mode())),
    "v1.1 normalised": ("api-v1-stream", lambda: pd.json_normalize(v1_tweets()).to_csv(index=False)),
    "archive of 2018": ("x-archive", lambda: text_of("x-archive.js").replace("tweets.part0", "tweet.part1") + ";"),
    "minet with floats": (
        "minet",
        lambda: as_csv([row | {"timestamp_utc": row["timestamp_utc"] + ".0"} for row in table("minet.csv")]),
    ),
    "minet in a workbook": (
        "minet",
        lambda: as_xlsx([list(table("minet.csv")[0]), *(list(row.values()) for row in table("minet.csv"))]),
    ),
    "twcs as Parquet": ("twcs", lambda: pd.read_csv(COLLECTED / "twcs.csv").to_parquet()),
    "Apify as CSV": ("apify", lambda: pd.json_normalize(objects("apify.json"), sep="/").to_csv(index=False)),
    "later snscrape": ("snscrape", lambda: text_of("snscrape.jsonl").replace('"content"', '"rawContent"')),
    "twint with tabs": ("twint", lambda: as_csv(table("twint.csv"), delimiter="\t")),
    "twint on Windows": ("twint", lambda: text_of("twint.csv").replace(" CET", " Romance Standard Time")),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_gives_the_rows_of_its_family(read, variant):
    sample, save = VARIANTS[variant]
    result = read(save())
    assert_expected(result.main, sample)
    assert len(result.rejected) == (variant == "v2 streamed")


def test_parquet_keeps_typed_dates_and_integer_ids(read):
    frame = pd.DataFrame(table("whole-copy.csv")).astype({"id": "int64"})
    frame["created_at"] = pd.to_datetime(frame["created_at"], utc=True)
    assert_expected(read(frame.to_parquet()).main, "whole-copy")


def test_the_first_id_of_its_history_names_an_edited_post_and_the_links_to_it(read):
    first, edit, reply = (id_at(f"2024-03-04T10:{minute}:00Z") for minute in ("00", "10", "20"))
    edited = {"id": edit, "text": "corrigé", "edit_history_tweet_ids": [first, edit]}
    answer = {"id": reply, "text": "oui", "referenced_tweets": [{"type": "replied_to", "id": edit}]}
    result = read(json.dumps({"data": [answer, edited]}))
    assert (result.column("id"), result.column("in_reply_to")) == ([reply, first], [first, None])
    assert edit in result.tweets[1].extra["edit_history_tweet_ids"]


def test_a_page_that_lacks_an_author_keeps_the_row_and_a_bad_row_shows_no_other(read):
    page = objects("api-v2-response.json")
    del page["includes"]["users"][-1], page["data"][1]["text"]
    result = read(json.dumps(page))
    assert (result.tweets[0].screen_name, result.tweets[0].user_id, len(result.tweets)) == ("", "1000", 5)
    assert result.rejected[0].content.startswith(page["data"][1]["id"])
    assert "plus d'internet" not in result.rejected[0].model_dump_json()


def test_an_empty_page_has_no_tweets(read):
    result = read('{"meta": {"result_count": 0}}')
    assert (result.tweets, result.rejected) == ([], [])


def test_an_archive_takes_its_author_from_account_js_or_the_option(tmp_path):
    tweets = shutil.copy(COLLECTED / "x-archive.js", tmp_path / "tweets.js")
    assert "account.js beside it, or give --author" in read_file(tweets).warnings
    account = {"username": "Freebox", "accountId": "1001", "accountDisplayName": "Assistance"}
    (tmp_path / "account.js").write_text(f"window.YTD.account.part0 = {json.dumps([{'account': account}], indent=2)}")
    result = read_file(tweets)
    assert {(t.screen_name, t.name, t.user_id) for t in result.tweets} == {("Freebox", "Assistance", "1001")}
    assert result.warnings == ""
    assert '"screen_name": "free"' in invoke("inspect", tweets, "--rows", "--author", "@free").out
    assert read_file(tmp_path / "account.js").tweets == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(text_of("minet.csv").encode())[:-20], "damaged"),
        (gzip.compress(b"a" * 70 * 2**20), "too_large"),
        (gzip.compress(as_xlsx([["id"]])), "format"),
        (as_parquet(v1_tweets())[:-20], "damaged"),
    ],
    ids=["cut gzip", "bomb", "workbook in gzip", "cut Parquet"],
)
def test_a_bad_container_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refused) as refusal:
        read(content)
    assert refusal.value.cause == cause
