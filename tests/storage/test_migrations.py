import json
import tarfile

import pytest

from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.storage.journal import events, migrations, reviews
from freemind_dagster.storage.queries import current_tables, published_tables
from freemind_dagster.storage.warehouse import invariants
from freemind_dagster.storage.warehouse import migrations as warehouse_migrations
from freemind_dagster.storage.warehouse.tables import TABLES
from tests.storage.make_fixture import FIXTURES, as_json, current_name
from tests.support.exports import tweet
from tests.support.homes import TestHome


def journal_layout(home):
    with home.home.journal.connect() as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: [tuple(row) for row in db.execute(f"PRAGMA table_info({name})")] for name in tables}


def test_the_current_version_has_a_fixture():
    assert (FIXTURES / current_name()).exists(), "run `python -m tests.storage.make_fixture`"


@pytest.mark.slow
@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("home-*")), ids=lambda path: path.name)
def test_a_home_of_each_version_opens_whole(home, fixture, tmp_path):
    with tarfile.open(fixture) as archive:
        archive.extractall(home.root, filter="data")
    expected = json.loads((home.root / "expected.json").read_text())
    for _ in ("as migrated", "rebuilt from its sources and journal"):
        home.load([tweet(108, by="oublie")])
        found = as_json(home.tweets())
        assert set(found) == {*expected, "107"}
        for id, row in expected.items():
            # A release may train these two again.
            kept = set(row) - {"service_confidence", "motif_confidence"}
            kept -= {"run_id"} if row["label_source"] == "rule" else set()
            assert {name: found[id][name] for name in kept} == {name: row[name] for name in kept}
        with home.home.warehouse.read() as db:
            assert [name for name, table in TABLES.items() if not invariants.has_declared_columns(db, table)] == []
        home.home.warehouse.delete()
    assert not home.home.kept.exists()
    assert journal_layout(home) == journal_layout(TestHome(tmp_path / "new"))
    with events.log(home.home.journal) as log:
        assert [event.data for event in log.read("note")] == [{"text": "été"}]


def test_a_first_version_is_read_as_it_is_and_its_upgrade_has_every_day_worked_again(home):
    with tarfile.open(FIXTURES / "home-warehouse1-journal3.tar.xz") as archive:
        archive.extractall(home.root, filter="data")
    reviews.add(home.home.journal, "101", Labels(**OPERATOR_REPLY), reviewer="test")
    for opened in (current_tables.read, published_tables.published):
        with opened(home.home) as db:
            assert [n for n, t in TABLES.items() if t.published and not invariants.has_declared_columns(db, t)] == []
            assert db.value("SELECT utile FROM tweets_enriched WHERE id = '101'") == (opened != current_tables.read)
    assert home.home.warehouse.version() == 1
    home.home.warehouse.upgrade()
    assert home.changed_days() == ["2024-03-04", "2024-03-05", "2024-03-07", "2024-03-08", "2024-03-20"]


def test_migrations_run_in_order_once_and_a_failed_one_changes_nothing(thread_home, monkeypatch):
    warehouse, version = thread_home.home.warehouse, warehouse_migrations.current_version()
    monkeypatch.setitem(
        warehouse_migrations.MIGRATIONS, version + 1, lambda db: db.execute("CREATE TABLE added (n INTEGER)")
    )
    monkeypatch.setitem(warehouse_migrations.MIGRATIONS, version + 2, lambda db: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        warehouse.upgrade()
    assert warehouse.version() == version
    monkeypatch.setitem(
        warehouse_migrations.MIGRATIONS, version + 2, lambda db: db.execute("INSERT INTO added VALUES (1)")
    )
    warehouse.upgrade()
    warehouse.upgrade()
    with warehouse.read() as db:
        assert (db.column("FROM added"), warehouse_migrations.version_of(db)) == ([1], version + 2)


def test_the_journal_gets_only_the_migrations_that_it_lacks(thread_home):
    migrations.MIGRATIONS.append(("ALTER TABLE imports ADD COLUMN added TEXT DEFAULT 'new'",))
    try:
        for _ in range(2):
            with thread_home.home.journal.connect() as db:
                assert [tuple(row) for row in db.execute("SELECT id, added FROM imports")] == [(1, "new")]
    finally:
        migrations.MIGRATIONS.pop()


@pytest.mark.parametrize("command", ["run", "rebuild"])
@pytest.mark.parametrize("database", ["warehouse", "journal"])
def test_a_newer_version_is_refused_and_left_as_it_is(thread_home, database, command):
    home = thread_home.home
    if database == "warehouse":
        thread_home.alter("UPDATE freemind_meta SET value = '99' WHERE name = 'schema_version'")
    else:
        with home.journal.connect() as db:
            db.execute("PRAGMA user_version = 99")
    before = home.warehouse.path.read_bytes(), home.journal.path.read_bytes()
    assert "upgrade FreeMind" in thread_home.cli(command, code=1).err
    assert (home.warehouse.path.read_bytes(), home.journal.path.read_bytes()) == before
