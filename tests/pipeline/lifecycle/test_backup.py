"""`backup` and `restore`."""

import shutil
import socket
import zipfile

import pytest

from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import backups
from freemind_dagster.storage import backup_file
from freemind_dagster.storage.journal import answers, forgotten, imports, reviews
from tests.support.exports import THREAD, tweet, write_export
from tests.support.forgetting import NoHistory, files_holding, forget
from tests.support.homes import TestHome
from tests.support.labellers import OUTAGE, ScriptedLabeller

EVERYTHING = ("FROM tweets_enriched ORDER BY id", "FROM reviews ORDER BY review_id", "FROM imports ORDER BY 1")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def new(tmp_path):
    return TestHome(tmp_path / "new")


@pytest.fixture
def no_server():
    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{silent.getsockname()[1]}"


def restore(file, home):
    return backups.restore(file, {"home": home.root}, lambda _: NoHistory(), print)


def test_a_restored_home_is_the_same_and_asks_no_model_even_for_work_that_waited(home, new, file, no_server):
    def fails_on_the_second(question):
        if question.id == "202":
            raise FreeMindError("The server is down.")
        return OUTAGE

    shaped = {"context_chars": 20, "operator_accounts": "Freebox,client_c"}
    home.home.create()
    home.load(write_export(home.home.inbox / "erreur.csv", [tweet(900)]), **shaped)
    imports.withdraw(home.home.journal, 1)
    home.load(THREAD, labeller=ScriptedLabeller(name="a free model that is gone"), **shaped)
    reviews.add(home.home.journal, "103", Labels(**OPERATOR_REPLY), reviewer="test")
    home.load([tweet(201, at="2024-04-01 10:00")], labeller=ScriptedLabeller(costly=True), **shaped)
    with answers.open_answers(home.home.journal) as store:
        store.add("key", "201", {"attempts": 1})
    with pytest.raises(FreeMindError, match="down"):
        home.load([tweet(202, at="2024-04-02 10:00")], labeller=ScriptedLabeller(fails_on_the_second), **shaped)
    own = {
        "freemind.toml": f'backend = "ollama"\nmodel = "m"\npatience = 1\nbase_url = "{no_server}"',
        "knowledge/offres/box.md": "# La box",
        "state/models/local-00000000.npz": "weights",
        "inbox/attend.csv.part": "id",
    }
    for name, content in own.items():
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_text(content)
    (home.root / ".env").write_text("FREEMIND_API_KEY=secret")

    home.cli("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    summary = restore(file, new)
    assert (summary.labelled, summary.waiting_days, new.changed_days()) == (0, 1, ["2024-04-02"])
    for query in EVERYTHING[:2]:
        assert new.rows(query) == home.rows(query)
    assert {name: (new.root / name).read_text() for name in own} == own
    assert not (new.root / ".env").exists()
    assert [one.name for one in new.home.inbox.iterdir()] == ["attend.csv.part"]
    with answers.open_answers(new.home.journal) as store:
        assert store.get("key").answer == {"attempts": 1}
    later = ScriptedLabeller(costly=True)
    new.load(labeller=later, **shaped)
    assert later.asked_ids() == ["202"]


def test_a_backup_made_in_the_middle_of_a_run_has_what_was_decided_by_then(thread_home, new, file):
    def meanwhile(question):
        reviews.add(thread_home.home.journal, "103", Labels(**OPERATOR_REPLY), reviewer="test")
        with thread_home.start("backup", file) as process:
            assert "waiting" not in process.communicate(timeout=600)[1]
        assert process.returncode == 0
        return OUTAGE

    labeller = ScriptedLabeller(lambda question: OUTAGE if file.exists() else meanwhile(question), costly=True)
    thread_home.load([tweet(201, at="2024-04-01 10:00")], labeller=labeller)
    restore(file, new)
    assert (new.tweets()["103"]["label_source"], new.changed_days()) == ("human", ["2024-04-01"])


def test_a_backup_that_an_erasure_overtakes_starts_again(thread_home, new, file, monkeypatch):
    take = backup_file._take_snapshot

    def then_forget(*arguments):
        take(*arguments)
        monkeypatch.undo()
        forget(thread_home, author="client_c")

    monkeypatch.setattr(backup_file, "_take_snapshot", then_forget)
    thread_home.cli("backup", file)
    restore(file, new)
    assert new.rows(EVERYTHING[0]) == thread_home.rows(EVERYTHING[0])
    assert files_holding(new, "le match") == []
    assert forgotten.load(new.home.journal).people.include("client_c")


def test_paid_labels_come_back_from_a_home_that_had_lost_its_tables(home, new, file):
    home.load(THREAD, labeller=ScriptedLabeller(costly=True))
    paid = "FROM tweets_enriched WHERE label_source = 'model' ORDER BY id"
    before = home.rows(paid)
    home.home.warehouse.delete()
    home.home.published.unlink()
    home.cli("backup", file)
    restore(file, new)
    assert (new.rows(paid), new.changed_days()) == (before, [])


def test_no_backup_is_written_that_would_fail_its_user(thread_home, file, tmp_path):
    home = thread_home
    home.cli("backup", file)
    good = file.read_bytes()
    assert "in the home" in home.cli("backup", home.root / "backup.zip", code=2).err
    assert "folder that exists" in home.cli("backup", tmp_path / "none" / "backup.zip", code=2).err
    assert "is no backup" in home.cli("backup", home.export(THREAD), code=2).err
    forgotten.add(home.home.journal, tweet_ids=["104"])
    assert "erasure is unfinished" in home.cli("backup", file, code=1).err
    forgotten.finish_erasure(home.home.journal)
    for source in home.home.sources.iterdir():
        source.write_text("damaged")
    assert "could not be restored" in home.cli("backup", file, code=1).err
    assert file.read_bytes() == good
    assert not list(tmp_path.glob(".*"))


def test_a_restore_that_is_refused_leaves_no_home(thread_home, new, file, tmp_path):
    thread_home.cli("backup", file)
    good = file.read_bytes()
    assert "already holds a home" in thread_home.cli("restore", file, code=2).err
    with zipfile.ZipFile(file) as archive:
        middle = archive.getinfo("state/journal.sqlite").header_offset + 500
    for content, cause in (
        (good[: len(good) // 2], "cut short"),
        (good[:middle] + bytes(20) + good[middle + 20 :], "is damaged"),
    ):
        file.write_bytes(content)
        assert cause in new.cli("restore", file, code=2).err
        assert not new.home.exists()
    assert "can't be read" in new.cli("restore", tmp_path / "none.zip", code=2).err


@pytest.mark.slow
def test_the_commands_carry_a_home_and_its_trained_model_through_dagster(thread_home, new, file):
    store = ModelStore(thread_home.home.models)
    store.use(store.save(store.current().load(), ["101"]).name)
    thread_home.cli("backup", file)
    before = [thread_home.rows(query) for query in EVERYTHING]
    shutil.rmtree(thread_home.root)
    assert "Restored" in new.cli("restore", file).out
    assert [new.rows(query) for query in EVERYTHING] == before
    restored = ModelStore(new.home.models)
    assert restored.trained_on(restored.current().name) == {"101"}
    assert "Nothing to do" in new.cli("run").out
