"""Files that look right and are not: what the reader says, and what the tables then hold."""

import json
from datetime import UTC, datetime

import pytest

from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.text import decode, readable
from freemind_dagster.storage.queries import customers, published_tables
from tests.ingest.forms import COLLECTED, as_jsonl, id_at, read_file, tweet
from tests.support import exports
from tests.support.homes import TestHome

MOMENT = "2024-03-14T17:05:09Z"
JUDGED = f"SELECT id, {', '.join(LABELS)}, confidence, flags, ctx_before FROM tweets_enriched ORDER BY id"


def mojibake(text):
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("mojibake.csv", "opened as Windows-1252"),
        ("authors-null.csv", "or a placeholder: each counts as a different customer's (6 rows"),
        ("twelve-hour-offset.csv", "12-hour clock"),
        ("row-number-ids.csv", "row numbers: the tweet's own id was taken from url (6 rows"),
    ],
)
def test_each_fault_gets_its_one_warning(name, warning):
    (given,) = read_file(COLLECTED / name).report.warnings
    assert warning in given


def test_mojibake_is_kept_and_labelled_as_the_whole_text(home, tmp_path):
    rows = [
        exports.tweet(1, "@free je résilie, c’est décidé : déjà trois prélèvements à tort 😡"),
        exports.tweet(2, "Très déçu, même problème ça dure…", by="client_b", in_reply_to=1),
    ]
    damaged = TestHome(tmp_path / "damaged")
    home.load(rows)
    damaged.load([row | {"full_text": mojibake(row["full_text"])} for row in rows])
    assert damaged.rows(JUDGED) == home.rows(JUDGED)
    found = damaged.tweets()["1"]
    assert (found["full_text"], readable(found)) == (mojibake(rows[0]["full_text"]), rows[0]["full_text"])
    assert found["flags"]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("https://free.fr/?a=1&reglages=2&copy=3", None),
        ("&notation; &amp;lt; &#233; &#xE9; &eacute;", "&notation; &lt; é é é"),
        ("a\\nb", "a\nb"),
        ("rÃ©seau coupÃ©", "réseau coupé"),
        ("CÂBLE COUPÉ… À L’ÂGE DE PIERRE", None),
        ("&#" + "9" * 5000 + ";", "\ufffd"),
    ],
    ids=lambda text: (text or "")[:20],
)
def test_decoding_changes_only_what_an_export_changed(written, seen):
    assert decode(written) == (seen or written)


def test_a_backslash_in_json_is_a_backslash_unless_the_file_was_made_from_a_csv(read):
    path = "C:\\nouveau\\rapport"
    (found,) = read(as_jsonl([tweet(full_text=path)])).tweets
    assert (found.full_text, readable(vars(found))) == (path, path)
    escaped = [tweet(id=str(number), full_text="a\\nb") for number in range(5)]
    assert {readable(vars(found)) for found in read(as_jsonl(escaped)).tweets} == {"a\nb"}
    assert readable(vars(read(as_jsonl([*escaped, tweet(full_text="a\nb")])).tweets[0])) == "a\\nb"


def test_tweets_with_no_author_are_each_another_customers(home):
    home.load(COLLECTED / "authors-null.csv")
    assert {(row["screen_name"], row["author_kind"]) for row in home.tweets().values()} == {(None, "customer")}
    assert home.rows("SELECT sum(authors) AS n, max(len(top_authors)) AS top FROM daily_stats") == [{"n": 6, "top": 0}]
    listed = json.loads(home.cli("triage", "2024-07-01", "--json").out)
    assert [row["earlier_tweets"] for row in listed] == [0, 0]
    assert "(no author)" in home.cli("triage", "2024-07-01").out


@pytest.mark.parametrize("embedded", [True, False], ids=["embedded", "imported"])
def test_a_cut_retweet_is_labelled_from_its_whole_original(home, tmp_path, embedded):
    *_, retweet = json.loads((COLLECTED / "cut-retweet.json").read_text(encoding="utf-8"))
    original = retweet["metadata"]["legacy"]["retweeted_status_result"]["result"]["legacy"]["full_text"]
    cut = retweet | {"metadata": json.dumps(retweet["metadata"]) if embedded else ""}
    home.load([cut] if embedded else [cut, exports.tweet(retweet["retweeted_status"], original, by="Free_1337")])
    whole = TestHome(tmp_path / "whole")
    whole.load([cut | {"full_text": f"RT @Free_1337: {original}", "metadata": ""}])
    found = home.tweets()[retweet["id"]]
    assert (found["full_text"], found["ctx_refs"]) == (retweet["full_text"], original)
    answers = f"SELECT probabilities FROM labels_sentiment WHERE id = '{retweet['id']}'"
    assert home.rows(answers) == whole.rows(answers)


def test_an_included_tweet_is_context_and_no_row(home, tmp_path):
    page = json.loads((COLLECTED / "api-v2-response.json").read_text(encoding="utf-8"))
    parent, reply, _, quote, *_ = page["data"]
    (path := tmp_path / "page.json").write_text(json.dumps(page | {"data": [reply, quote]}))
    home.load(path)
    context = [(row["ctx_before"], row["ctx_refs"]) for row in home.rows("FROM tweets_enriched ORDER BY id")]
    assert context == [(parent["text"], None), (None, parent["text"])]


def test_the_url_of_somebody_elses_tweet_replaces_no_id(read):
    real = id_at(MOMENT)
    rows = [tweet(id=str(n), url=f"https://x.com/{who}/status/{real}") for n, who in enumerate(("b", "A", "i/web"))]
    assert read(rows).column("id") == ["0", real, real]


def test_a_row_number_gives_way_to_the_url_of_its_own_time_whatever_the_author_is_called(read):
    row = tweet(created_at="14/03/2024 18:05", screen_name="Marie D.", url=f"https://x.com/md/status/{id_at(MOMENT)}")
    assert read([row]).column("id") == [id_at(MOMENT)]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14 06:05:09 +01:00",
        "14/03/2024 06:05:09",
        "2042-03-14 18:05:09 +01:00",
        "2099-01-01 00:00:00",
        "2012-03-14 18:05:09 +01:00",
        "14 maaliskuuta 2024 klo 18.05.09",
        "2024-03-14 12:05:09 EST",
    ],
)
def test_the_id_settles_a_wrong_or_unknown_date(read, written):
    right = [tweet(id=id_at(MOMENT, n), created_at=MOMENT) for n in (1, 3)]
    result = read([tweet(id=id_at(MOMENT), created_at=written), *right])
    assert result.column("created_at") == [datetime.fromisoformat(MOMENT)] * 3
    assert "the id's time" in result.warnings
    assert "--timezone" not in result.warnings


@pytest.mark.parametrize(
    "written",
    [
        "2024年3月14日 18:05:09",
        "2024年3月14日星期四 下午6:05:09",
        "2024年03月14日 18时5分9秒",
        "2024/03/14 午後6:05:09",
        "2024. 3. 14. 오후 6:05:09",
        "Kamis, 14 Maret 2024 pukul 18.05.09",
        "14/03/2024 18.05.09",
        "Donnerstag, 14. März 2024 um 18:05:09 Uhr",
        "jueves, 14 de marzo de 2024 18:05:09",
        "quinta-feira, 14 de março de 2024 às 18:05:09",
        "14 maart 2024 18:05:09",
        "14 марта 2024 г., 18:05:09",
    ],
)
def test_dates_in_other_languages_are_read_with_no_help_from_the_id(read, written):
    assert read([tweet(created_at=written)]).column("created_at") == [datetime.fromisoformat(MOMENT)]


def test_a_date_in_the_future_that_no_id_settles_gets_a_warning_and_does_not_move_now(home, capsys):
    home.load([exports.tweet(1), exports.tweet(2, at="2024-03-04 12:00"), exports.tweet(3, at="2099-03-04 10:00")])
    assert "Some dates are in the future: they were kept" in capsys.readouterr().out
    with published_tables.published(home.home) as db:
        day = datetime(2024, 3, 4, tzinfo=UTC).date()
        assert {row["id"]: row["waited_minutes"] for row in customers.by_urgency(db, day)} == {"1": 120, "2": 0}
