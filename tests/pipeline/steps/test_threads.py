"""Duplicates, days and context, and their independence from the order of imports."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freemind_dagster.storage.warehouse import connection
from tests.support.exports import tweet
from tests.support.homes import RESULT, TestHome
from tests.support.labellers import ScriptedLabeller

pytestmark = pytest.mark.slow


def test_the_first_occurrence_wins_in_import_then_file_order_across_days(home):
    home.load([tweet(1, "premier", "2024-03-09 10:00"), tweet(1, "deuxième", "2024-03-01 10:00")])
    home.load([tweet(1, "troisième", "2024-02-01 10:00")])
    assert [(row["full_text"], str(row["day"])) for row in home.tweets().values()] == [("premier", "2024-03-09")]
    assert home.value("SELECT count(*) FROM raw_tweets") == 3
    assert home.rows("SELECT duplicates FROM imports ORDER BY import_id") == [{"duplicates": 1}, {"duplicates": 1}]


def test_a_day_ends_at_midnight_in_paris(home):
    home.load([tweet(1, at="2024-01-10 22:59"), tweet(2, at="2024-01-10 23:00"), tweet(3, at="2024-07-10 22:00")])
    days = {id: str(row["day"]) for id, row in home.tweets().items()}
    assert days == {"1": "2024-01-10", "2": "2024-01-11", "3": "2024-07-11"}


def test_context_has_the_parent_the_replies_in_order_and_each_reference_once(home):
    home.load(
        [
            tweet(1, "racine", "2024-03-01 10:00", url="https://x.com/a/status/1"),
            tweet(10, "dix", "2024-03-03 10:00", in_reply_to=1),
            tweet(9, "neuf", "2024-03-03 10:00", in_reply_to=1),
            tweet(20, "tôt", "2024-03-02 10:00", "Free_1337", in_reply_to=1),
            tweet(30, "voir https://twitter.com/b/status/9 et x.com/b/status/20 x.com/b/status/30", quoted_status=20),
            tweet(31, "RT", retweeted_status=20, url="https://x.com/a/status/10"),
            tweet(32, "moi-même, et un absent", in_reply_to=32, quoted_status=777),
        ]
    )
    found = {id: (row["ctx_before"], row["ctx_after"], row["ctx_refs"]) for id, row in home.tweets().items()}
    assert found["1"] == (None, "tôt\nneuf\ndix", None)
    assert found["10"] == ("racine", None, None)
    assert found["30"] == (None, None, "tôt\nneuf")
    assert found["31"] == (None, None, "tôt\ndix")
    assert found["32"] == (None, None, None)
    assert home.rows("SELECT retweeted_author, ref_authors FROM tweet_context WHERE id = '31'") == [
        {"retweeted_author": "Free_1337", "ref_authors": ["Free_1337", "client_a"]}
    ]


def test_context_is_cut_by_characters_and_follows_the_setting(home):
    long = "é😀" * 500
    home.load([tweet(1, long), tweet(2, long, in_reply_to=1, quoted_status=1)])
    rows = home.tweets()
    assert rows["2"]["ctx_before"] == rows["2"]["ctx_refs"] == rows["1"]["ctx_after"] == long[:800]
    assert rows["1"]["full_text"] == long
    home.load(context_chars=3)
    assert home.tweets()["2"]["ctx_before"] == "é😀é"


def test_a_late_parent_reply_or_reference_changes_the_other_tweets_day_and_no_other(home):
    home.load(
        [
            tweet(1, at="2024-03-01 10:00", in_reply_to=11),
            tweet(2, at="2024-03-02 10:00"),
            tweet(3, "https://x.com/a/status/13", "2024-03-03 10:00"),
            tweet(4, at="2024-03-04 10:00"),
        ]
    )
    assert home.changed_days() == []
    home.add([tweet(id, at="2024-04-01 10:00", in_reply_to=parent) for id, parent in [(11, None), (12, 2), (13, None)]])
    assert home.changed_days() == ["2024-03-01", "2024-03-02", "2024-03-03", "2024-04-01"]


def test_hostile_text_and_unknown_columns_reach_the_final_table_unchanged(tmp_path):
    home = TestHome(tmp_path / "l'été [a]* day=1")
    texts = ["'); DROP TABLE raw_tweets; --", " $days ? {x} \\n &amp; \r\n", "null", "=1+1", "\x1b[2J\u202e"]
    home.load([tweet(at, text, langue="fr") for at, text in enumerate(texts, start=1)])
    assert [row["full_text"] for row in home.rows(RESULT)] == texts
    assert json.loads(home.tweets()["1"]["extra"]) == {"langue": "fr"}


def test_rows_too_wide_for_the_usual_memory_limit_are_loaded(home, monkeypatch):
    monkeypatch.setitem(connection.CONFIG, "memory_limit", "100MB")
    home.load([tweet(id, metadata=f"{id:05}" * 60_000) for id in range(1, 201)], labeller=ScriptedLabeller())
    assert home.value("SELECT count(*) FROM tweets_enriched WHERE metadata = repeat(lpad(id, 5, '0'), 60000)") == 200


def test_a_whole_vector_of_rows_that_each_waste_half_a_block_is_saved(home):
    home.load([tweet(id, metadata=f"{id:05}" * 27_000) for id in range(1, 2101)], labeller=ScriptedLabeller())
    assert home.value("SELECT count(*) FROM tweets_enriched WHERE metadata = repeat(lpad(id, 5, '0'), 27000)") == 2100


@st.composite
def threads_in_pieces(draw):
    ids = range(1, draw(st.integers(3, 8)) + 1)
    link = st.none() | st.sampled_from(ids)
    rows = [
        tweet(
            id,
            draw(st.sampled_from(["panne", "merci", f"x.com/a/status/{draw(st.sampled_from(ids))}"])) + f" {id}",
            f"2024-03-0{draw(st.integers(1, 4))} 10:00",
            draw(st.sampled_from(["client", "freebox", "Free_1337"])),
            in_reply_to=draw(link),
            quoted_status=draw(link),
        )
        for id in ids
    ]
    shuffled = draw(st.permutations(rows))
    cut = draw(st.integers(1, len(rows) - 1))
    return rows, [shuffled[:cut], shuffled[cut - draw(st.integers(0, 1)) :]]


def _sensitive_to_context(question):
    size = sum(len(text or "") for text in (question.ctx_before, question.ctx_after, question.ctx_refs))
    return (True, "probleme", "negatif", ["panne", "autre", "facturation"][size % 3], 3 + size % 5)


@settings(max_examples=5)
@given(threads_in_pieces())
def test_pieces_in_any_order_give_what_the_whole_gives(case):
    rows, pieces = case
    with tempfile.TemporaryDirectory() as folder:
        whole, split = TestHome(Path(folder, "whole")), TestHome(Path(folder, "split"))
        whole.load(rows, labeller=ScriptedLabeller(_sensitive_to_context))
        for piece in pieces:
            split.load(piece, labeller=ScriptedLabeller(_sensitive_to_context))
        assert split.rows(RESULT) == whole.rows(RESULT)
