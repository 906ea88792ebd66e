"""People's own connections to the published file, held by real processes."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.storage import files
from freemind_dagster.storage.warehouse.publication.head_start import HeadStart
from tests.support.exports import tweet

SHELL = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
connection.close()
"""
NEW = [tweet(200, at="2024-05-01 10:00")]
COUNT = "SELECT count(*) FROM tweets_enriched"


@contextmanager
def analyst(home, *, read_only=False, crashes=False):
    command = [sys.executable, "-c", SHELL, home.home.published, str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:

        def ask(sql):
            print(sql, file=shell.stdin, flush=True)
            return shell.stdout.readline().strip()

        assert ask(COUNT) == "[(4,)]"
        yield ask
        if crashes:
            shell.kill()


def kept_notes(home):
    with duckdb.connect(max(home.home.kept.glob("*.duckdb"))) as connection:
        return connection.execute("FROM notes").fetchall()


def test_the_published_file_has_its_index_and_no_private_table(thread_home):
    assert thread_home.value("SELECT expressions FROM duckdb_indexes()") == "[categorie, sentiment, type_probleme]"
    names = {row["name"] for row in thread_home.rows("SHOW TABLES")}
    assert {"tweets_enriched", "rejected_rows", "runs"} <= names
    assert not names & {"staged_tweets", "pending_steps"}


@given(st.binary(max_size=40), st.none() | st.binary(max_size=40), st.binary(max_size=40))
def test_a_copy_over_any_earlier_file_is_exact(shared, earlier, new):
    with tempfile.TemporaryDirectory() as folder, patch.object(files, "_PIECE", 8):
        source, target = Path(folder, "source"), Path(folder, "target")
        source.write_bytes(shared + new)
        if earlier is not None:
            target.write_bytes(shared + earlier)
        files.copy_over(source, target)
        assert target.read_bytes() == shared + new


@pytest.mark.slow
def test_publishing_starts_from_the_last_file_and_keeps_nothing_of_it(thread_home, monkeypatch):
    mark, starts = b"only-in-the-last-file", []
    with thread_home.home.published.open("ab") as file:
        file.write(mark)

    def copy_over(source, target, real=files.copy_over):
        starts.append(target.read_bytes())
        real(source, target)

    monkeypatch.setattr(files, "copy_over", copy_over)
    monkeypatch.setattr(HeadStart, "close", lambda self: self._thread.join())  # however slow the disk
    thread_home.cli("run", thread_home.export(NEW))
    assert [start.endswith(mark) for start in starts] == [True]
    assert mark not in thread_home.home.published.read_bytes()
    assert thread_home.value(COUNT) == 5


@pytest.mark.slow
def test_an_open_reader_blocks_nothing_and_keeps_its_version(thread_home):
    with analyst(thread_home, read_only=True) as ask:
        thread_home.load(NEW)
        assert (ask(COUNT), thread_home.value(COUNT)) == ("[(4,)]", 5)
    assert not thread_home.home.kept.exists()


@pytest.mark.slow
def test_a_writer_that_changed_nothing_and_left_costs_no_copy(thread_home):
    with analyst(thread_home):
        pass
    thread_home.load(NEW)
    assert not thread_home.home.kept.exists()


@pytest.mark.slow
@pytest.mark.parametrize("crashes", [False, True], ids=["closed", "killed"])
@pytest.mark.parametrize("moment", ["before closing", "before the run", "after the run"])
def test_a_table_made_in_the_published_file_is_never_lost(thread_home, moment, crashes):
    with analyst(thread_home, crashes=crashes) as ask:
        if moment == "after the run":
            thread_home.load(NEW)
        ask("CREATE TABLE notes AS SELECT 'à garder'")
        if moment == "before the run":
            thread_home.load(NEW)
        expected = 4 if moment == "before closing" else 5
        assert json.loads(thread_home.cli("sql", "--json", f"{COUNT} AS t").out) == [{"count_star()": expected}]
    thread_home.load([*NEW, tweet(201, at="2024-05-02 10:00")])
    assert thread_home.value(COUNT) == 6
    assert kept_notes(thread_home) == [("à garder",)]


@pytest.mark.slow
def test_a_deleted_published_file_comes_back_with_the_next_run(thread_home):
    thread_home.home.published.unlink()
    thread_home.cli("run")
    assert thread_home.value(COUNT) == 4


def test_the_published_file_can_be_copied_into_a_database_of_the_newest_format(thread_home, tmp_path):
    with duckdb.connect(tmp_path / "mine.duckdb", config={"storage_compatibility_version": "latest"}) as mine:
        mine.execute(f"ATTACH {files.sql_path(thread_home.home.published)} AS theirs (READ_ONLY)")
        mine.execute("COPY FROM DATABASE theirs TO mine")
        assert mine.execute(COUNT).fetchall() == [(4,)]
