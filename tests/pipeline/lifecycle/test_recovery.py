"""Rebuilding, withdrawing, and faults of the disk."""

import json
import os
import resource
import shutil

import pytest

from freemind_dagster.storage.warehouse import changes
from tests.support.exports import THREAD, tweet
from tests.support.homes import RESULT, TestHome
from tests.support.labellers import ScriptedLabeller
from tests.support.paths import SAMPLE

pytestmark = pytest.mark.slow

EVERYTHING = "FROM tweets_enriched ORDER BY id"
MISTAKE = [tweet(101, "version fautive", "2024-01-01 10:00"), tweet(900, "intrus", "2024-01-01 11:00", in_reply_to=103)]


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "truncated"])
def test_rebuild_restores_paid_labels_without_asking_any_model(home, damage):
    home.load(THREAD, labeller=ScriptedLabeller(costly=True))
    paid = home.rows("FROM tweets_enriched WHERE label_source = 'model' ORDER BY id")
    file = home.home.warehouse.path
    if damage == "deleted":
        file.unlink()
    else:
        file.write_bytes(b"x" * 50_000 if damage == "overwritten" else file.read_bytes()[:20_000])
        assert "freemind rebuild" in home.cli("run", code=1).err
    summary = home.cli("rebuild").out
    assert "(0 by local" in summary
    assert home.rows("FROM tweets_enriched WHERE label_source = 'model' ORDER BY id") == paid
    assert not home.home.kept.exists()


def test_a_paid_label_that_was_replaced_on_purpose_does_not_come_back(home):
    home.load(THREAD, labeller=ScriptedLabeller(costly=True))
    home.load(relabel=True)
    before = home.rows(RESULT)
    home.home.warehouse.delete()
    home.load()
    assert home.rows(RESULT) == before


def test_rebuild_reads_each_source_with_the_options_of_its_import(home):
    home.load([tweet(1) | {"created_at": "2024-03-04 23:30:00"}], timezone="UTC")
    home.home.warehouse.delete()
    home.load()
    assert str(home.tweets()["1"]["day"]) == "2024-03-05"


@pytest.mark.parametrize("loss", ["source", "journal"])
def test_rebuild_keeps_the_warehouse_when_it_could_not_make_another(thread_home, loss):
    home = thread_home.home
    if loss == "source":
        for file in home.sources.iterdir():
            file.write_text("altered")
    else:
        home.journal.path.unlink()
        assert "journal" in thread_home.cli("run", code=1).err
    assert loss in thread_home.cli("rebuild", code=1).err
    with home.warehouse.read() as db:
        assert len(changes.known_days(db)) == 3


def test_withdrawing_an_import_gives_the_rows_of_a_home_that_never_had_it(thread_home, tmp_path):
    home = TestHome(tmp_path / "mistaken")
    home.load(MISTAKE)
    home.load(THREAD)
    assert "Nothing was changed" in home.cli("sources", "withdraw", 1, stdin="n\n", code=1).err
    assert home.tweets()["101"]["full_text"] == "version fautive"
    home.cli("sources", "withdraw", 1, stdin="y\n")
    assert home.rows(RESULT) == thread_home.rows(RESULT)
    listed = json.loads(home.cli("sources", "--json").out)
    assert [(entry["tweets"], entry["status"]) for entry in listed] == [(2, "withdrawn"), (4, "imported")]
    assert {file.name for file in home.home.sources.iterdir()} == {
        entry["sha256"] + suffix for entry in listed for suffix in ("", ".rows.parquet")
    }
    assert "no import 1" in home.cli("sources", "withdraw", 1, code=2).err


def test_the_only_import_can_be_withdrawn_and_gets_its_paid_labels_back_when_imported_again(home):
    export = home.export(THREAD)
    home.load(export, labeller=ScriptedLabeller(costly=True))
    home.cli("sources", "withdraw", 1, "--yes")
    assert home.tweets() == {}
    again = ScriptedLabeller(costly=True)
    home.load(export, labeller=again)
    assert (len(home.tweets()), again.asked) == (4, [])


def finish(process):
    _, err = process.communicate(timeout=600)
    assert "Traceback" not in err
    return process.returncode, err


@pytest.mark.parametrize("limit", [20_000, 1_500_000], ids=["while copying the file", "in the warehouse"])
def test_a_full_disk_is_a_clear_error_and_the_previous_version_stays(thread_home, limit):
    """A limit on file size makes writes fail as a full disk does, and needs no privilege."""
    before = thread_home.rows(EVERYTHING)
    full = thread_home.start(
        "run", SAMPLE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    code, err = finish(full)
    assert (code, "free space" in err) == (1, True), err
    assert thread_home.rows(EVERYTHING) == before
    thread_home.load(SAMPLE)
    assert len(thread_home.tweets()) == 328


def test_a_read_only_home_is_a_clear_error_and_can_still_be_queried(thread_home):
    # Root ignores permissions unless it gives up that capability.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("running as root, without setpriv")
    paths = [thread_home.root, *thread_home.root.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        code, err = finish(thread_home.start("run", SAMPLE, prefix=bound))
        assert (code, "permissions" in err) == (1, True), err
        assert finish(thread_home.start("sql", "FROM tweets_enriched", prefix=bound))[0] == 0
    finally:
        for path in paths:
            path.chmod(0o755)
