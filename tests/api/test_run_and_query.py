import logging
import re
import subprocess
import sys
from datetime import date

import pytest

from freemind_dagster import InputError, query, run
from freemind_dagster.domain import bundle
from freemind_dagster.pipeline.lifecycle.intake import importing
from tests.support.exports import THREAD, tweet
from tests.support.homes import RESULT, TestHome, invoke


@pytest.mark.slow
def test_a_run_gives_the_rows_and_the_figures_of_the_command(thread_home, tmp_path, caplog):
    home = TestHome(tmp_path / "new")
    with caplog.at_level(logging.INFO, "freemind"):
        summary = run(str(home.export([*THREAD, THREAD[0], tweet("")])), home=home.root)
    assert home.rows(RESULT) == thread_home.rows(RESULT)
    assert (summary.rows_read, summary.duplicates, summary.rejected, summary.days) == (6, 1, 1, 3)
    assert (summary.labelled, summary.labelled_by_rule, summary.tweets) == (3, 1, 4)
    assert (summary.published, summary.results) == (True, home.home.published)
    assert "published: rechecking" in caplog.messages
    again = run(home=home.root)
    assert (again.published, again.days, again.tweets) == (False, 0, 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "call", ["work()", "async def cell(): work()\nasyncio.run(cell())"], ids=["script", "notebook"]
)
def test_a_run_prints_nothing_not_even_a_warning(home, call):
    script = "import asyncio, sys, freemind_dagster as f; _, file, home = sys.argv\n"
    script += f"def work(): f.run([file], home=home); f.query('SELECT 1', home=home)\n{call}"
    file = home.export([tweet(1, ""), *THREAD])
    done = subprocess.run([sys.executable, "-c", script, file, home.root], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert len(home.tweets()) == 5


@pytest.mark.slow
def test_a_run_takes_a_period_and_any_setting(home):
    summary = run([home.export(THREAD)], home=home.root, first=date(2024, 3, 5), last="2024-03-05", context_chars=5)
    assert (summary.days, summary.waiting_days, home.tweets()["102"]["ctx_before"]) == (1, 2, "@free")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "keywords", "cause"),
    [
        (["absent.csv"], {}, "absent.csv does not exist"),
        ([3], {}, "its path"),
        ((), {"first": "hier"}, "first: 'hier' is not a day"),
        ((), {"first": "2024-02-01", "last": "2024-01-01"}, "is after"),
        ((), {"timezone": "Mars"}, "timezone=: "),
    ],
)
def test_a_mistake_is_named_and_leaves_no_home(home, files, keywords, cause):
    with pytest.raises(InputError, match=cause):
        run(files, home=home.root, **keywords)
    assert not home.root.exists()


@pytest.mark.slow
def test_ctrl_c_stays_an_interruption_in_a_script(home, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "import_files", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(home=home.root)
    assert "goes on from there" in home.cli("run", code=1).err


@pytest.mark.slow
def test_a_query_gives_a_data_frame_with_exact_ids_and_paris_times(thread_home):
    frame = query("SELECT id, created_at, utile FROM tweets_enriched ORDER BY id", home=thread_home.root)
    assert list(frame["id"]) == ["101", "102", "103", "104"]
    assert frame["created_at"][0].isoformat() == "2024-03-04T10:00:00+01:00"
    assert list(query("SELECT id FROM tweets_enriched LIMIT 0", home=thread_home.root).columns) == ["id"]


@pytest.mark.parametrize(
    ("sql", "cause"), [("DELETE FROM tweets_enriched", "read-only"), ("", "empty"), ("x", "syntax"), (None, "a string")]
)
def test_a_wrong_query_is_named(thread_home, sql, cause):
    with pytest.raises(InputError, match=cause):
        query(sql, home=thread_home.root)


def test_a_query_needs_something_published(home):
    with pytest.raises(InputError, match="Nothing is published"):
        query("SELECT 1", home=home.root)


def test_the_version_comes_with_the_commit():
    assert re.fullmatch(rf"freemind \d+\.\d+\.\d+ \(commit {bundle.commit()}\)\n", invoke("--version").out)
