"""A rebuild or a withdrawal that is cut short, and a journal from the past."""

import shutil
from datetime import UTC, datetime

import pytest

from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import backups, operations, recovery
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.steps.order import BEFORE_LABELS, STEPS
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.journal import case_actions, events, imports, reviews
from tests.support.exports import THREAD, read_export, tweet
from tests.support.forgetting import forget
from tests.support.homes import RESULT, TestHome
from tests.support.labellers import ScriptedLabeller
from tests.support.model_server import MODEL, ScriptedServer

NOISE = Labels(**OPERATOR_REPLY)


def interrupt(*_):
    raise KeyboardInterrupt


def exported(home):
    out = home.root.with_name("out.csv")
    home.cli("export", out)
    return len(read_export(out))


@pytest.mark.parametrize("done", [(), BEFORE_LABELS, STEPS], ids=["at once", "midway", "once published"])
def test_the_old_warehouse_serves_until_a_rebuild_is_whole(thread_home, done):
    home, settings = thread_home, load_settings(home=thread_home.root)
    before, old = home.rows(RESULT), home.home.warehouse.path.stat().st_ino
    with pytest.raises(KeyboardInterrupt):
        operations.rebuild(settings, Engine((*done, interrupt)), print)
    assert (home.home.warehouse.path.stat().st_ino, exported(home)) == (old, 4)
    assert "rebuild is unfinished" in recovery.unfinished(home.home)
    assert "rebuild is unfinished" in home.cli("sql", "SELECT 1").err
    operations.rebuild(settings, Engine(), print)
    assert (home.rows(RESULT), exported(home), recovery.unfinished(home.home)) == (before, 4, None)
    assert [file.name for file in home.home.state.glob("*.duckdb*")] == ["warehouse.duckdb"]


def test_a_run_after_an_unfinished_rebuild_goes_on_with_the_old_warehouse(thread_home, capsys):
    with pytest.raises(KeyboardInterrupt):
        operations.rebuild(load_settings(home=thread_home.root), Engine((interrupt,)), print)
    thread_home.load([tweet(5)])
    assert "rebuild was cut short" in capsys.readouterr().out
    assert (len(thread_home.tweets()), recovery.unfinished(thread_home.home)) == (5, None)


@pytest.mark.parametrize("cause", ["withdrawal", "lost warehouse"])
def test_tables_that_are_being_filled_again_are_not_exported_learnt_or_published(thread_home, cause):
    home, settings = thread_home, load_settings(home=thread_home.root)
    home.load([tweet(5)])
    if cause == "withdrawal":
        imports.withdraw(home.home.journal, 2)
    else:
        home.home.warehouse.delete()
    with pytest.raises(KeyboardInterrupt):
        operations.run(settings, Engine((interrupt,)), print)
    assert exported(home) == 5
    assert "unfinished" in home.cli("train", code=1).err
    with pytest.raises(FreeMindError, match="unfinished"):
        operations.run(settings, Engine(), print, window=Window.between("2024-03-07", None))
    assert len(home.tweets()) == 5
    home.load()
    assert exported(home) == len(home.tweets()) == (4 if cause == "withdrawal" else 5)


def test_rebuild_names_every_lost_source_at_once(thread_home):
    thread_home.add([tweet(5)])
    for file in thread_home.home.sources.iterdir():
        file.write_text("damaged")
    with pytest.raises(FreeMindError, match=r"(?s)import 1.*import 2"):
        operations.rebuild(load_settings(home=thread_home.root), Engine(), print)
    assert recovery.unfinished(thread_home.home) is None


@pytest.fixture
def put_back(home):
    """Called once, it copies the journal. Called again, it puts that copy back."""
    copy = home.root.with_name("older.sqlite")
    return lambda: shutil.copyfile(
        *((copy, home.home.journal.path) if copy.exists() else (home.home.journal.path, copy))
    )


def test_an_older_journal_gets_back_what_it_lacks_and_new_reviews_are_published(home, put_back, capsys):
    home.load(THREAD, [tweet(5)])
    put_back()
    journal = home.home.journal
    for tweet_id in ("101", "103"):
        reviews.add(journal, tweet_id, NOISE, reviewer="avant")
    imports.withdraw(journal, 2)
    home.load(labeller=ScriptedLabeller(costly=True), relabel=True)
    put_back()
    reviews.add(journal, "104", NOISE, reviewer="après")
    reviews.add(journal, "103", None, reviewer="après")
    home.load()
    assert "gave it back 2 reviews, 15 paid labels, 0 case actions, 1 withdrawal" in capsys.readouterr().out
    for _ in ("repaired", "rebuilt"):
        found = {one: (row["label_source"], row["llm_model"]) for one, row in home.tweets().items() if one != "102"}
        assert found == {"101": ("human", "scripted"), "103": ("model", "scripted"), "104": ("human", "scripted")}
        assert home.value("SELECT count(*) FROM reviews") == 4
        operations.rebuild(load_settings(home=home.root), Engine(), print)
    assert "older" not in capsys.readouterr().out


def test_an_older_journal_gets_back_what_was_done_to_cases(thread_home, put_back):
    home, journal = thread_home, thread_home.home.journal

    def note(text):
        action = {"id": "101", "case_id": "c1", "acted_at": datetime.now(UTC), "actor": "a", "move": "set"}
        with events.log(journal) as log:
            case_actions.add(log, [action | {"note": text}])

    put_back()
    note("avant")
    home.load()
    put_back()
    note("après")
    home.load()
    assert [row["note"] for row in home.rows("FROM case_actions ORDER BY acted_at")] == ["avant", "après"]
    assert len(case_actions.since(journal, 0)) == 2


TEAM_LABEL = """
[labels.canal]
question = "Par où ?"
default = "aucun"
by = "llm"
values.aucun = { means = "il ne le dit pas", examples = ["Plus de fibre"] }
values.boutique = { means = "en magasin", examples = ["En boutique on m'a dit d'appeler"] }
"""


@pytest.mark.slow
def test_an_older_journal_gets_back_a_team_s_paid_labels_and_a_backup_keeps_them(thread_home, put_back, tmp_path):
    home, new = thread_home, TestHome(tmp_path / "new")
    paid = "SELECT id, canal, llm_model FROM labels_canal ORDER BY id"
    put_back()
    (home.root / "labels.toml").write_text(TEAM_LABEL)
    with ScriptedServer(lambda call: {"canal": "boutique"}) as server:
        home.load(**server.settings())
    before = home.rows(paid)
    assert before[0] == {"id": "101", "canal": "boutique", "llm_model": MODEL}
    put_back()
    operations.rebuild(load_settings(home=home.root), Engine(), print)
    backups.backup(home.home, tmp_path / "backup.zip", print)
    backups.restore(tmp_path / "backup.zip", {"home": new.root}, lambda _: Engine(), print)
    assert home.rows(paid) == new.rows(paid) == before


@pytest.mark.parametrize("lack", ["imports", "an erasure"])
def test_an_older_journal_that_cannot_be_repaired_is_refused(thread_home, put_back, lack):
    put_back()
    if lack == "imports":
        thread_home.load([tweet(5)])
    else:
        forget(thread_home, tweet_ids=["104"])
    before = thread_home.rows(RESULT)
    put_back()
    for command in ("run", "rebuild"):
        assert f"lacks {lack}" in thread_home.cli(command, code=1).err
    assert thread_home.rows(RESULT) == before
