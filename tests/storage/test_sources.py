"""Each import's stored rows."""

import pyarrow.parquet as pq
import pytest

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.ingest import Export
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.settings import load_settings
from freemind_dagster.storage import sources
from freemind_dagster.storage.journal import forgotten, imports
from tests.support.exports import THREAD, tweet
from tests.support.homes import RESULT


def files_of(home):
    """The first import's copy and rows."""
    sha256 = imports.every(home.home.journal)[0].sha256
    return home.home.sources / sha256, sources.rows_of(home.home, sha256)


def rebuild(home):
    said = []
    operations.rebuild(load_settings(home=home.root), Engine(), said.append)
    return "\n".join(said)


def flip_a_byte(file):
    """In a text, where nothing but a checksum would show it."""
    content = file.read_bytes()
    assert b"clignote" in content
    file.write_bytes(content.replace(b"clignote", b"clignota"))


@pytest.mark.slow
def test_rebuild_calls_no_reader_and_needs_no_copy(thread_home, monkeypatch):
    before = thread_home.rows(RESULT)
    files_of(thread_home)[0].unlink()
    monkeypatch.setattr(Export, "__init__", lambda *_, **__: pytest.fail("a file was read"))
    assert rebuild(thread_home).count("Warning: the copy of import 1") == 1
    assert thread_home.rows(RESULT) == before


@pytest.mark.slow
@pytest.mark.parametrize("damage", [flip_a_byte, lambda file: file.write_bytes(b""), lambda file: file.unlink()])
def test_damaged_rows_are_read_again_from_the_copy(thread_home, damage):
    before = thread_home.rows(RESULT)
    damage(files_of(thread_home)[1])
    assert "from its copy" in rebuild(thread_home)
    assert thread_home.rows(RESULT) == before


def test_a_reader_that_gives_other_rows_than_the_import_is_not_trusted(thread_home):
    files_of(thread_home)[1].unlink()
    with thread_home.home.journal.connect() as db:
        db.execute("UPDATE imports SET report = json_set(report, '$.rows', 5)")
    with pytest.raises(FreeMindError, match="no longer gives the rows"):
        rebuild(thread_home)
    assert thread_home.home.warehouse.exists()


def test_a_copy_that_the_reader_now_refuses_gets_its_rows_from_the_warehouse(home, monkeypatch):
    def refuse(*_, **__):
        raise InputError("not this kind of file.")

    home.add([tweet(""), *THREAD, tweet("", "autre"), tweet(105, langue="fr"), THREAD[0], tweet("", "fin")])
    rows = files_of(home)[1]
    before = pq.read_table(rows)
    rows.unlink()
    monkeypatch.setattr(Export, "__init__", refuse)
    home.add()
    assert pq.read_table(rows) == before


@pytest.mark.slow
def test_a_redacted_source_is_one_file_and_is_checked_before_the_warehouse_goes(thread_home):
    forgotten.add(thread_home.home.journal, forgotten.People.named(["client_c"]))
    thread_home.add()
    (redacted,) = thread_home.home.sources.iterdir()
    flip_a_byte(redacted)
    with pytest.raises(FreeMindError, match="Restore it from a backup"):
        rebuild(thread_home)
    assert thread_home.home.warehouse.exists()


@pytest.mark.slow
def test_a_lost_source_does_not_stop_the_daily_run(thread_home):
    for file in files_of(thread_home):
        file.unlink()
    assert "Nothing to do" in thread_home.cli("run").out
