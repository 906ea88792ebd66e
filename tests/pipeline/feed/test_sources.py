import pytest

from freemind_dagster.pipeline.lifecycle import backups, operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.feed import pages
from freemind_dagster.pipeline.lifecycle.intake import importing
from freemind_dagster.storage import sources
from freemind_dagster.storage.journal import feed, imports
from freemind_dagster.storage.warehouse import feed as feed_tables
from freemind_dagster.storage.warehouse import staging
from tests.support.feeds import Fed, ids
from tests.support.forgetting import ErasesOnly, NoHistory, files_holding, forget
from tests.support.homes import RESULT, TestHome

pytestmark = pytest.mark.slow

ORIGINS = "SELECT id, import_id, position, is_duplicate FROM raw_tweets ORDER BY import_id, position"


def sizes(fed):
    return [entry.report["rows"] for entry in imports.every(fed.home.home.journal)]


def test_polls_share_a_source_until_it_is_full_or_a_file_comes_and_a_rebuild_gives_the_same_rows(fed, monkeypatch):
    monkeypatch.setattr(pages, "FULL_ROWS", 6)
    for poll in range(6):
        rows = fed.write(2)
        if poll == 4:
            fed.home.add(rows[:1])
        fed.fetch() if poll in (0, 5) else fed.poll()
    assert (sizes(fed), len(list(fed.home.home.sources.iterdir()))) == ([6, 2, 1, 4], 8)
    before = [fed.home.rows(query) for query in (RESULT, ORIGINS, "FROM imports ORDER BY import_id")]
    assert (len(before[0]), len(before[1])) == (12, 13)
    for rows_file in fed.home.home.sources.glob("*.rows.parquet"):
        rows_file.unlink()
    operations.rebuild(fed.settings(), Engine(), print)
    assert [fed.home.rows(query) for query in (RESULT, ORIGINS, "FROM imports ORDER BY import_id")] == before
    assert not fed.poll().tally


def test_a_forgotten_person_stays_out_of_later_polls_and_a_restored_home_goes_on_from_its_cursor(fed, tmp_path):
    (secret,), kept = fed.write(text="@free mon secret", by="personne_x"), fed.write(2)
    fed.poll()
    assert forget(fed.home, ErasesOnly(), author="personne_x") == {secret["id"]}
    fed.write(text="@free un autre secret", by="personne_x")
    kept += fed.write(in_reply_to=secret["id"])
    fed.fetch()
    assert (sorted(fed.home.tweets()), len(sizes(fed))) == (ids(*kept), 1)
    assert files_holding(fed.home, "secret", "personne_x") == []
    backups.backup(fed.home.home, tmp_path / "backup.zip", print)
    restored = Fed(TestHome(tmp_path / "restored"), fed.x)
    backups.restore(tmp_path / "backup.zip", {"home": restored.home.root}, lambda _: NoHistory(), print)
    assert (restored.home.rows(ORIGINS), restored.status()) == (fed.home.rows(ORIGINS), fed.status())
    new, served = fed.write(2), len(fed.x.served)
    restored.poll()
    assert (restored.stored(), sorted(fed.x.served[served:])) == (ids(*kept, *new), ids(*new))


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("module", "name", "call"),
    [
        (sources, "keep_rows", 2),
        (staging, "stage", 2),
        (importing, "store", 2),
        (feed, "save", 2),
        (feed, "save", 3),
        (feed, "replace_imports", 1),
        (feed_tables, "merge_imports", 1),
        (feed, "release_loose", 2),
        (feed, "clear_loose", 2),
    ],
)
def test_a_kill_before_any_write_loses_repeats_and_leaves_nothing(fed, monkeypatch, module, name, call):
    rows = fed.write(2)
    fed.poll()
    rows += fed.write(6)
    fed.x.page_size, original, calls = 2, getattr(module, name), []

    def dying(*arguments):
        calls.append(name)
        if len(calls) == call:
            raise Killed
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, name, dying)
        with pytest.raises(Killed):
            fed.poll()
    rows += fed.write(1)
    fed.poll()
    assert (fed.stored(), sizes(fed), len(list(fed.home.home.sources.iterdir()))) == (ids(*rows), [9], 2)
    assert fed.status().gaps == []
