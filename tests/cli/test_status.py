import json
import os
import time
from unittest import mock

import pytest

from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.warehouse.steps import raw_tweets
from tests.support.exports import THREAD, tweet, write_export


def status(home, code):
    return json.loads(home.cli("status", "--json", code=code).out)


def test_a_home_that_does_not_exist_needs_nobody_and_is_not_created(home):
    assert status(home, 0)["last_run"] is None
    assert not home.root.exists()


def test_it_follows_a_home_through_an_import_a_failure_and_a_good_run(home, monkeypatch):
    home.load(THREAD)
    found = status(home, 0)
    assert (found["last_run"]["status"], found["newest_tweet"][:10]) == ("published", "2024-03-07")
    home.add([tweet(1, at="2024-04-01 10:00")])
    assert status(home, 1)["waiting_days"] == ["2024-04-01"]
    with home.home.lock(print):
        assert status(home, 0)["running"]
    with mock.patch.object(raw_tweets, "load_raw", side_effect=ZeroDivisionError), pytest.raises(ZeroDivisionError):
        home.load()
    assert "Needs a person: The last run did not publish" in home.cli("status", code=1).out
    home.load()
    assert "Newest tweet:  2024-04-01 12:00" in home.cli("status").out


def test_a_refused_file_needs_a_person_until_it_is_mended_or_gone(thread_home):
    file = thread_home.home.inbox / "notes.csv"
    file.write_text("a,b\n1,2\n")
    os.utime(file, (0, 0))
    with running.started(load_settings(home=thread_home.root), Engine(), print) as run:
        running.materialise(run, Engine(), running.import_new(run))
    (refused,) = status(thread_home, 1)["refused_files"]
    assert (refused["name"], "column" in refused["cause"]) == ("notes.csv", True)
    write_export(file, [tweet(1)])
    assert status(thread_home, 0)["waiting_files"] == ["notes.csv"]
    with mock.patch("time.time", return_value=time.time() + 3600):
        assert "Nothing is reading the inbox" in status(thread_home, 1)["problems"][0]
    file.unlink()
    assert status(thread_home, 0)["refused_files"] == []
