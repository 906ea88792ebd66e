"""What large runs do differently must not change a row: slices, other cores, and work that is not done again."""

import json
import os
import subprocess
import sys
import time

import duckdb
import psutil
import pytest

from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.distributed import cores
from freemind_dagster.pipeline.steps import built_in_labels
from freemind_dagster.storage.warehouse import changes, kept_open, slices
from freemind_dagster.storage.warehouse.connection import CONFIG, Db
from freemind_dagster.storage.warehouse.tables import DEDUPED, LABEL_TABLES
from tests.support.exports import tweet
from tests.support.homes import RESULT, TestHome
from tests.support.paths import SAMPLE

pytestmark = pytest.mark.slow


def tables(home):
    names = ("tweet_context", "checked_labels", *(table.name for table in LABEL_TABLES.values()))
    rows = [home.rows(f"SELECT COLUMNS(lambda name: name <> 'run_id') FROM {name} ORDER BY id") for name in names]
    return [home.rows(RESULT), *rows]


@pytest.fixture
def other(tmp_path):
    return TestHome(tmp_path / "other")


def test_small_slices_and_split_days_give_the_same_rows(sample_home, other, monkeypatch):
    monkeypatch.setattr(slices, "BYTES", 35_000)
    other.load(SAMPLE)
    with other.home.warehouse.read() as db:
        pieces = list(slices.slices(db, changes.known_days(db)))
    assert any(piece["parts"] > 1 for piece in pieces)
    assert any(len(piece["days"]) > 1 for piece in pieces)
    assert tables(other) == tables(sample_home)


def test_a_step_that_fails_between_two_slices_keeps_nothing_and_gets_its_threads_back(sample_home, monkeypatch):
    monkeypatch.setattr(slices, "BYTES", 35_000)
    before, warehouse = tables(sample_home), sample_home.home.warehouse

    def step():
        with warehouse.write() as db:
            db.execute("DELETE FROM tweet_context")
            for _ in slices.results(db, f"FROM {slices.sliced(DEDUPED)}", changes.known_days(db)):
                db.execute("INSERT INTO tweet_context (day) VALUES ('never')")

    with kept_open.keeping(warehouse.path):
        with pytest.raises(duckdb.ConversionException):
            step()
        with warehouse.read() as db:
            assert db.value("SELECT current_setting('threads')") == CONFIG["threads"]
            assert db.value("SELECT count(*) FROM tweet_context") == len(before[1])


def test_other_cores_and_several_stores_give_the_same_rows(sample_home, other, monkeypatch):
    spread = []
    for name, value in {"CORES": 2, "_WORTH_SPREADING": 1, "_BATCH_TWEETS": 16, "_STORE_EVERY_TWEETS": 50}.items():
        monkeypatch.setattr(built_in_labels, name, value)
    monkeypatch.setattr(cores, "spread", lambda *given, real=cores.spread: spread.append(given) or real(*given))
    run = other.load(SAMPLE)
    assert tables(other) == tables(sample_home)
    assert len(spread) == 1  # A5 answered with the four others
    assert run.tally["answers"] == 5 * run.tally["labelled"]


def test_labelling_by_columns_stores_what_labelling_tweet_by_tweet_does(sample_home, other):
    class TweetByTweet:
        def __getattr__(self, name, labeller=LocalLabeller.load(other.home.models)):  # noqa: B008
            return getattr(labeller, name)

    other.load(SAMPLE, labeller=TweetByTweet())
    assert tables(other) == tables(sample_home)
    assert json.loads(other.value("SELECT max(probabilities) FROM labels_utile")).keys() <= {"true", "false"}


def test_a5_alone_and_one_agent_alone_give_the_labels_of_a_whole_run(sample_home):
    before = tables(sample_home)
    sample_home.alter(
        "DELETE FROM labels_gravite WHERE hash(id) % 2 = 0; DELETE FROM labels_sentiment WHERE hash(id) % 3 = 0"
    )
    sample_home.load(relabel=True)
    assert tables(sample_home) == before


def test_the_number_of_queries_follows_neither_tweets_nor_days(home, other, monkeypatch):
    queries = []
    for name in ("execute", "column", "rows", "tuples", "arrow"):
        real = getattr(Db, name)
        monkeypatch.setattr(Db, name, lambda db, sql, real=real, **given: queries.append(sql) or real(db, sql, **given))
    home.load([tweet(1), tweet(2, at="2024-03-05 10:00")])
    few = len(queries)
    other.load([tweet(n, f"panne {n}", f"2024-{1 + n % 12:02}-{1 + n % 28:02} 10:00") for n in range(1, 400)])
    assert len(queries) - few <= few + 2


def test_a_huge_thread_keeps_its_first_replies_and_gives_each_its_parent(home):
    replies = [
        tweet(n, f"réponse {n}", f"2024-03-04 10:{n // 100:02}", f"client_{n}", in_reply_to=1) for n in range(2, 3002)
    ]
    home.load([tweet(1, "Nouvelle offre", "2024-03-04 09:00", "free"), *reversed(replies)])
    first = "\n".join(reply["full_text"] for reply in replies)[:800]
    assert home.value("SELECT ctx_after FROM tweets_enriched WHERE id = '1'") == first
    assert home.value("SELECT count(*) FROM tweets_enriched WHERE ctx_before = 'Nouvelle offre'") == len(replies)


def test_a_process_that_is_killed_is_a_plain_error():
    with pytest.raises(FreeMindError, match="lack of memory"):
        list(cores.spread(lambda _: os._exit(1), range(3)))


def test_processes_end_when_their_parent_is_killed():
    script = """
import itertools, os
from freemind_dagster.pipeline.distributed import cores
for pid in cores.spread(lambda _: os.getpid(), itertools.count()):
    print(pid, flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.1)
