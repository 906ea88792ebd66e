"""What an erasure takes and what it leaves, without Dagster."""

import json
from datetime import date, timedelta

import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import retention
from freemind_dagster.pipeline.lifecycle.intake import importing
from freemind_dagster.settings import load_settings
from freemind_dagster.storage import parsed_rows, sources
from freemind_dagster.storage.erasure import warehouse_rows
from freemind_dagster.storage.journal import answers, events, forgotten, imports, reviews
from freemind_dagster.storage.warehouse.database import Warehouse
from freemind_dagster.storage.warehouse.publication import publishing
from tests.support.exports import THREAD, tweet, write_export
from tests.support.forgetting import ErasesOnly, files_holding, forget
from tests.support.homes import RESULT, TestHome
from tests.support.labellers import OUTAGE, ScriptedLabeller
from tests.support.model_server import Fail, Say, ScriptedServer

SECRET = "ZQXJ-rue-des-lilas"
TEXT = f"@free j'habite {SECRET}, et rien ne marche"
THEIRS = tweet(1, TEXT, "2024-02-01 10:00", "Discrete", user_id=77)
QUOTED = {"rest_id": "1", "legacy": {"full_text": TEXT}, "core": {"user_results": {"result": {"rest_id": "77"}}}}
AROUND = [
    *THREAD,
    tweet(2, "une réponse", "2024-03-06 10:00", "client_b", in_reply_to=1),
    tweet(5, "pareil", "2024-03-08 10:00", "client_d", quoted_status=1, metadata=json.dumps({"lang": "fr"})),
]
WITH_THEM = [
    THEIRS,
    *AROUND[:-1],
    AROUND[-1] | {"metadata": json.dumps({"lang": "fr", "quoted_status_result": {"result": QUOTED}})},
    tweet(3, f"RT @Discrete: {TEXT}", "2024-03-09 10:00", "client_c", retweeted_status=1),
]
REQUESTS = [{"author": "discrete"}, {"tweet_ids": ["1"]}, {"before": date(2024, 3, 1)}]
TABLES = (RESULT, "FROM daily_stats ORDER BY day", "SELECT day, brief FROM daily_briefs ORDER BY day")


def quotes_its_context(question):
    return (True, "probleme", question.ctx_before, "panne", 5) if question.id == "2" else OUTAGE


@pytest.mark.parametrize("asked", REQUESTS, ids=lambda asked: next(iter(asked)))
def test_each_way_leaves_a_home_that_never_had_the_tweet_and_no_import_brings_it_back(home, tmp_path, asked):
    never = TestHome(tmp_path / "never")
    never.load(AROUND)
    home.home.create()
    home.load(write_export(home.home.inbox / "export.csv", WITH_THEM))
    reviews.add(home.home.journal, "1", Labels(**OPERATOR_REPLY), reviewer="test", note=SECRET)
    home.load([THEIRS])
    assert forget(home, **asked) == {"1", "3"}
    assert files_holding(home, SECRET, "Discrete") == []
    for query in TABLES:
        assert home.rows(query) == never.rows(query)
    assert home.rows("SELECT tweets, duplicates FROM imports ORDER BY import_id") == [
        {"tweets": len(AROUND), "duplicates": 0},
        {"tweets": 0, "duplicates": 0},
    ]
    raw = home.rows("FROM raw_tweets ORDER BY import_id, position")
    home.home.warehouse.delete()
    home.load()
    assert home.rows("FROM raw_tweets ORDER BY import_id, position") == raw

    home.load([*WITH_THEM, tweet(1, TEXT, "2024-03-20 10:00", "autre_nom"), tweet(8)])
    assert set(home.tweets()) == {*never.tweets(), "8"}
    assert files_holding(home, SECRET, "Discrete") == []


def test_only_the_days_that_showed_the_tweet_change_and_other_paid_answers_stay(home, monkeypatch):
    home.load(WITH_THEM, [tweet(9, at="2024-04-01 10:00")], labeller=ScriptedLabeller(quotes_its_context, costly=True))
    with answers.open_answers(home.home.journal) as store:
        for tweet_id in ("1", "2", "9"):
            given = {"utile": {"value": True}, "sentiment": {"error": "not allowed", "raw": TEXT * (tweet_id != "9")}}
            store.add(f"key-{tweet_id}", tweet_id, {"answers": given})
    untouched = {
        file: file.stat().st_ino for file in sources.files_of(home.home, imports.every(home.home.journal)[1].sha256)
    }
    monkeypatch.setattr(importing, "load_again", lambda *_: pytest.fail("a source was loaded again"))

    forget(home, ErasesOnly(), tweet_ids=["1"])
    assert home.changed_days() == ["2024-03-06", "2024-03-08"]
    assert files_holding(home, SECRET) == []
    assert {file: file.stat().st_ino for file in untouched} == untouched
    assert {row["llm_model"] for row in home.tweets().values()} == {"scripted", None}
    with answers.open_answers(home.home.journal) as store:
        assert store.get("key-1") is None
        assert store.get("key-2").answer["answers"] == {"utile": {"value": True}, "sentiment": {"error": "not allowed"}}
        assert "raw" in store.get("key-9").answer["answers"]["sentiment"]
    again = ScriptedLabeller(costly=True)
    home.load(labeller=again)
    assert again.asked_ids() == ["2", "5"]


@pytest.mark.slow
@pytest.mark.parametrize("shown_as", ["context", "example"])
@pytest.mark.parametrize("echo", [Say(SECRET), Fail(400, f"Refused: {SECRET}")], ids=["answer", "refusal"])
def test_a_server_that_repeats_the_tweet_from_another_s_prompt_leaves_no_copy(home, shown_as, echo):
    home.load([THEIRS])
    if shown_as == "example":
        reviews.add(home.home.journal, "1", Labels(**OPERATOR_REPLY), reviewer="test")
    with ScriptedServer(lambda call: echo if SECRET in call.prompt else None) as server:
        other = tweet(2, "@free rien ne marche", by="client_b", in_reply_to=1 if shown_as == "context" else None)
        home.load([other], **server.settings(), mode="fused", examples=1)
    assert SECRET in str(home.rows("FROM labels_utile WHERE id = '2'"))
    forget(home, ErasesOnly(), tweet_ids=["1"])
    assert files_holding(home, SECRET) == []
    assert home.tweets()["2"]["checker_status"] == "fail"


def test_a_handle_is_followed_by_its_user_id_through_every_copy_and_no_further(home):
    home.load(
        [
            tweet(1, TEXT, "2024-01-01 10:00", "ancien", user_id=77),
            tweet(2, "le suivant à porter ce nom", "2024-03-01 10:00", "ancien", user_id=88),
            *(tweet(10 + n, by=f"anonyme_{n}", user_id=none) for n, none in enumerate(("null", "0", "unknown"))),
        ]
    )
    reviews.add(home.home.journal, "1", Labels(**OPERATOR_REPLY), reviewer="test")
    home.load(
        [
            tweet(1, TEXT, "2024-01-01 10:00", "nouveau", user_id=77),
            *(tweet(20 + n, by="nouveau", user_id=none) for n, none in enumerate(("null", "0", "unknown"))),
        ]
    )
    listed = home.cli("forget", "--author", "nouveau", code=1).out
    assert all(part in listed for part in ("@ancien (user id 77", "@nouveau (user id 77", "@ancien (user id 88"))
    assert forget(home, author="nouveau") == {"1", "20", "21", "22"}
    assert files_holding(home, SECRET, "nouveau") == []
    home.load(
        [
            tweet(30, by="encore_un", user_id=77),
            tweet(31, by="nouveau"),
            tweet(32, by="nouveau", user_id=99),
            tweet(33, by="ancien", user_id=88),
        ]
    )
    assert set(home.tweets()) == {"2", "10", "11", "12", "32", "33"}
    with pytest.raises(InputError, match="placeholder"):
        forget(home, author="null")


def test_whoever_took_the_handle_later_stays_until_named_by_user_id(home):
    home.load([tweet(1, by="nom", user_id=77), tweet(2, at="2024-05-01 10:00", by="nom", user_id=88), tweet(3)])
    assert forget(home, author="nom") == {"1"}
    assert forget(home, author="nom") == set()
    assert forget(home, user_ids=["88"]) == {"2"}


@pytest.mark.parametrize("stored_by", ["this release", "an earlier release"])
def test_a_long_rejected_row_goes_though_its_start_names_nobody(home, stored_by):
    home.load([*THREAD, tweet("", (TEXT + "\n") * 400, by="Discrete"), tweet("", "d'un autre " * 400, by="client_c")])
    if stored_by == "an earlier release":
        rows = sources.rows_of(home.home, imports.every(home.home.journal)[0].sha256)
        parsed_rows.write(rows, list(parsed_rows.read(rows)))
        assert files_holding(home, "Discrete") == [rows.name.partition(".")[0]]
    forget(home, author="discrete")
    assert files_holding(home, SECRET) == []
    assert ["d'un autre" in row["content"] for row in home.rows("FROM rejected_rows")] == [True]


def test_rejected_rows_go_by_the_date_that_they_show(home):
    home.load([*THREAD, tweet("", TEXT, "2024-02-01 10:00"), tweet("", "récente", "2024-03-05 10:00")])
    forget(home, before=date(2024, 3, 1))
    assert files_holding(home, SECRET) == []
    assert (len(home.tweets()), home.value("SELECT count(*) FROM rejected_rows")) == (4, 1)


NESTED = {
    "web exporter": {"result": {"legacy": {"full_text": SECRET}, "core": QUOTED["core"]}},
    "API v1.1": {"id_str": "9", "text": SECRET, "user": {"id_str": "77", "screen_name": "Discrete"}},
    "API v2": [{"type": "quoted", "id": "9", "text": SECRET, "author_id": "77"}],
    "Apify": {"id": "9", "text": SECRET, "author": {"userName": "Discrete", "id": "77"}},
    "snscrape": {"id": 9, "rawContent": SECRET, "user": {"username": "discrete", "id": 77}},
    "the text alone": TEXT,
}


def test_a_copy_nested_in_another_tweet_goes_whatever_its_collector_and_the_rest_stays(home):
    others = {"user": {"screen_name": "client_b", "id_str": "78"}, "text": "reste", "id_str": "8"}
    cells = [json.dumps({"seen": nested, "other": others}) for nested in NESTED.values()]
    cut = json.dumps({"seen": NESTED["API v1.1"]})[:-2]
    home.load(
        [
            THEIRS,
            *(tweet(10 + n, metadata=cell, brut=cell) for n, cell in enumerate(cells)),
            tweet(30, metadata=cut),
            tweet(31, f"pareil « discrete: {SECRET} — https://twitter.com/discrete/status/9 »"),
        ]
    )
    assert forget(home, author="discrete") == {"1", "31"}
    assert files_holding(home, SECRET, "discrete") == []
    tweets = home.tweets()
    for n in range(len(cells)):
        row = tweets[str(10 + n)]
        assert json.loads(row["metadata"])["other"] == json.loads(json.loads(row["extra"])["brut"])["other"] == others
    assert tweets["30"]["metadata"] is None


def test_any_kind_of_record_in_the_journal_goes_with_the_tweet_that_it_names(thread_home):
    journal = thread_home.home.journal
    with journal.connect() as db:
        db.execute("CREATE TABLE of_a_later_release (tweet_id TEXT, note TEXT)")
        db.executemany("INSERT INTO of_a_later_release VALUES (?, ?)", [("104", SECRET), ("103", "reste")])
    with events.log(journal) as log:
        log.add("new", "104", {"note": SECRET})
        log.add("new", "by key", {"notes": {"104": SECRET}})
        log.add("new", "by value", {"tweets": ["103", "104"], "note": SECRET})
        log.add("new", "103", {"count": 104})
    forget(thread_home, tweet_ids=["104"])
    assert files_holding(thread_home, SECRET) == []
    with journal.connect() as db, events.log(journal) as log:
        assert [note for (note,) in db.execute("SELECT note FROM of_a_later_release")] == ["reste"]
        assert [event.subject for event in log.read("new")] == ["103"]


def test_withdrawn_imports_are_erased_too_even_damaged(home):
    home.load(THREAD, [THEIRS], [THEIRS, tweet(2)])
    for entry in imports.every(home.home.journal)[1:]:
        imports.withdraw(home.home.journal, entry.id)
    for file in sources.files_of(home.home, entry.sha256):
        file.write_text(TEXT)
    forget(home, author="discrete")
    assert files_holding(home, SECRET) == []


@pytest.mark.parametrize(
    "moment",
    [
        (warehouse_rows, "erase"),
        (Warehouse, "compact"),
        (publishing, "publish"),
        (sources, "_unredacted"),
        (forgotten, "purge"),
    ],
    ids=lambda moment: moment[1],
)
def test_an_erasure_that_was_cut_short_is_finished_by_the_next_run(home, monkeypatch, moment):
    def interrupt(*_):
        raise KeyboardInterrupt

    home.load(WITH_THEM)
    reviews.add(home.home.journal, "1", Labels(**OPERATOR_REPLY), reviewer="test", note=SECRET)
    with monkeypatch.context() as patch:
        patch.setattr(*moment, interrupt)
        with pytest.raises(KeyboardInterrupt):
            forget(home, author="discrete")
    home.load()
    assert files_holding(home, SECRET) == []
    assert set(home.tweets()) == {str(row["id"]) for row in AROUND}


def test_retention_erases_a_day_each_day_and_is_off_by_default(home, monkeypatch):
    def on(day):
        monkeypatch.setattr(retention, "today", lambda: date(2024, 3, day))
        return retention.is_due(home.home, load_settings(home=home.root, retention_days=4))

    home.load([*THREAD, tweet(1, TEXT, "2024-03-03 22:59"), tweet(2, "minuit à Paris", "2024-03-03 23:00")])
    assert not retention.is_due(home.home, load_settings(home=home.root))
    assert on(8)
    labeller = ScriptedLabeller(costly=True)
    home.load([tweet(3, TEXT, "2024-01-01 10:00")], retention_days=4, labeller=labeller)
    assert (set(home.tweets()), labeller.asked) == ({"2", "101", "102", "103", "104"}, [])
    assert files_holding(home, SECRET) == []
    assert not on(8)
    assert on(9)
    home.load(retention_days=4)
    assert set(home.tweets()) == {"102", "103", "104"}
    on(20)
    home.load(retention_days=4)
    assert (home.tweets(), home.rows("FROM daily_stats"), home.changed_days()) == ({}, [], [])


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("--before", "01/03/2024"),
        ("--before", retention.today() + timedelta(days=2)),
        ("--tweet", "101,102"),
        ("--author", "@"),
        ("--author", "client_a", "--before", "2024-03-05"),
    ],
    ids=str,
)
def test_an_unclear_request_is_refused(thread_home, arguments):
    thread_home.cli("forget", *arguments, "--yes", code=2)
    assert not forgotten.load(thread_home.home.journal)
