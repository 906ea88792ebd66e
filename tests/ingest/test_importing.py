"""What an import does with the user's choices, with copies that differ, and with a file that gives nothing."""

import gzip
import json
import os
from unittest import mock

import pytest

from freemind_dagster.cli.commands import sources as sources_command
from freemind_dagster.defs import engine
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.journal import imports
from freemind_dagster.storage.queries import copies, published_tables, search
from tests.ingest.forms import COLLECTED, as_csv, as_jsonl, read_file, tweet
from tests.support import exports

COLUMNS = "id=Ref,created_at=Quand,full_text=Propos"
TABLE = [{"Ref": "A-1", "Quand": "2024-03-14 18:05", "Propos": "plus de fibre depuis lundi"}]


@pytest.fixture(autouse=True)
def _without_dagster():
    with (
        mock.patch.object(engine, "DagsterEngine", return_value=Engine()),
        mock.patch.object(sources_command, "DagsterEngine", return_value=Engine()),
    ):
        yield


def staged(home, column):
    with home.home.warehouse.read() as db:
        return db.column(f"SELECT DISTINCT {column} FROM (FROM raw_tweets UNION ALL FROM staged_tweets)")


def test_columns_settle_a_file_that_the_inbox_refused_and_are_kept_with_its_import(home):
    home.home.inbox.mkdir(parents=True)
    (path := home.home.inbox / "table.csv").write_text(as_csv(TABLE))
    os.utime(path, (0, 0))
    assert f"--columns {COLUMNS}" in home.cli("run").err
    assert "name it" in home.cli("run", "--columns", COLUMNS, code=2).err
    home.cli("run", path, "--columns", COLUMNS)
    assert inbox.refused(home.home, importing.read_options(load_settings(home=home.root))) == {}
    assert "already imported" in home.cli("run", path).err
    assert "sources withdraw 1" in home.cli("run", path, "--columns", f"{COLUMNS},screen_name=Ref").err
    next(home.home.sources.glob("*.rows.parquet")).unlink()
    operations.rebuild(load_settings(home=home.root), Engine(), print)
    assert home.rows("SELECT id, full_text FROM tweets_enriched") == [{"id": "A-1", "full_text": TABLE[0]["Propos"]}]


def test_an_archive_is_read_again_from_its_copy_with_the_owner_that_lay_beside_it(home, tmp_path):
    (path := tmp_path / "tweets.js.gz").write_bytes(gzip.compress((COLLECTED / "x-archive.js").read_bytes()))
    (account := tmp_path / "account.js").write_text('window.YTD.account.part0 = [{"account": {"username": "Freebox"}}]')
    home.add(path)
    assert staged(home, "screen_name") == ["Freebox"]
    for file in (account, home.home.warehouse.path, *home.home.sources.glob("*.rows.parquet")):
        file.unlink()
    home.add()
    assert staged(home, "screen_name") == ["Freebox"]


def test_a_file_whose_rows_are_all_rejected_is_bad_input_and_stores_nothing(home, tmp_path):
    (path := tmp_path / "bad.csv").write_text(as_csv([tweet(created_at="hier"), tweet(id="2", created_at="demain")]))
    assert "no row could be read, of 2 (line 2: its date 'hier'" in home.cli("run", path, code=2).err
    assert not home.root.exists()
    home.add([exports.tweet(1)])
    home.cli("run", home.export([exports.tweet(2)]), path, code=2)
    assert (staged(home, "id"), len(imports.every(home.home.journal))) == (["1"], 1)


def test_the_summary_counts_copies_that_differ_and_its_command_makes_the_later_file_win(home):
    damaged, whole = (
        {row.id: row.full_text for row in read_file(COLLECTED / name).tweets}
        for name in ("damaged-copy.csv", "whole-copy.csv")
    )
    home.add([*exports.read_export(COLLECTED / "damaged-copy.csv"), exports.tweet(7)])
    printed = home.cli("run", COLLECTED / "whole-copy.csv").out
    count = sum(damaged[one] != whole[one] for one in whole)
    assert f"{count} tweets of import 2 ({count} in their text)" in printed
    assert "`freemind sources prefer 2`" in printed
    assert {one: home.tweets()[one]["full_text"] for one in whole} == damaged
    home.cli("sources", "prefer", 2)
    tweets = home.tweets()
    assert ({one: tweets[one]["full_text"] for one in whole}, "7" in tweets) == (whole, True)
    assert "no copy that differs" in home.cli("sources", "prefer", 2).err
    home.cli("sources", "prefer", 1, code=2)


def test_new_counts_are_a_difference_and_another_spelling_or_a_missing_column_is_none(home, tmp_path):
    rows = [tweet(id=str(n), full_text="a\\nb", favorite_count="1", in_reply_to="9") for n in range(3)]
    (later := tmp_path / "later.jsonl").write_text(
        as_jsonl(tweet(id=str(n), full_text="a\nb", screen_name="A", favorite_count=n or 1) for n in range(3))
    )
    (first := tmp_path / "first.csv").write_text(as_csv(rows))
    home.add(first, later)
    with home.home.warehouse.read() as db:
        assert (copies.differing(db, 1), vars(copies.differing(db, 2))) == (
            None,
            {"import_id": 2, "tweets": 1, "texts": 0, "kept_from": [1]},
        )


def test_search_finds_a_word_that_a_spreadsheet_damaged(home):
    home.load([exports.tweet(1, "rÃ©seau coupÃ©"), exports.tweet(2, "facture")])
    where, values = search.condition("réseau")
    with published_tables.published(home.home) as db:
        assert db.column(f"SELECT id FROM tweets_enriched WHERE {where}", **values) == ["1"]


def test_an_import_of_the_first_release_is_read_again_as_it_was(home):
    home.add(COLLECTED / "row-number-ids.csv")
    (entry,) = imports.every(home.home.journal)
    with home.home.journal.connect() as db:
        report = {name: value for name, value in entry.report.items() if name != "collector"}
        db.execute("UPDATE imports SET report = ?", (json.dumps(report),))
    for file in (home.home.warehouse.path, *home.home.sources.glob("*.rows.parquet")):
        file.unlink()
    home.add()
    assert sorted(staged(home, "id")) == list("123456")
