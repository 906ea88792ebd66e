import gzip
import json
import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from freemind_dagster.dashboard import uploads
from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.dashboard.serving.upload_queue import UploadQueue
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import inbox
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import imports
from tests.debate.stage import until
from tests.support.browser import chromium, click, dashboard, open_view, shown, window
from tests.support.exports import tweet
from tests.support.model_server import Fail, ScriptedServer
from tests.support.paths import SAMPLE

pytestmark = pytest.mark.slow

HEADER = b"id,created_at,full_text,screen_name\n"
TABLE = b"Dossier,Quand,Qui,Propos\nR1,03/04/2024 10:00,zoe,plus de fibre\nR2,05/04/2024 11:00,ali,merci pour tout\n"


@pytest.fixture
def started(monkeypatch):
    """The browser's test has the real run."""
    commands = []
    monkeypatch.setattr(jobs.Job, "start", lambda job, variables: commands.append(job.arguments[0]))
    return commands


def test_an_empty_home_offers_the_sample(home, monkeypatch, started):
    click(open_view("upload", home, monkeypatch), "Essayer avec l’exemple")
    assert ((home.home.inbox / SAMPLE.name).read_bytes(), started) == (SAMPLE.read_bytes(), ["run"])


def test_a_run_can_be_started_with_no_new_file(queue_home, monkeypatch, started):
    click(open_view("upload", queue_home, monkeypatch), "Relancer le traitement")
    assert started == ["run"]


def test_a_file_is_described_before_anything_is_stored(home, monkeypatch, started):
    app = open_view("upload", home, monkeypatch)
    content = HEADER + b"1,2024-03-04T10:00:00Z,bonjour,a\n2,jamais,bonsoir,b\n"
    app.file_uploader[0].upload("../mars 2024.csv", content).run()
    assert app.subheader[0].value == "1 tweet, 1 ligne rejetée"
    assert all(fact in shown(app) for fact in ("virgule", "ni les fils", "jamais", "du 04/03/2024"))
    assert not home.root.exists()
    click(app, "Importer et étiqueter")
    assert [(file.name, file.read_bytes()) for file in home.home.inbox.glob("*.csv")] == [("mars_2024.csv", content)]


def test_a_refused_file_is_explained_and_cannot_be_imported(home, monkeypatch):
    app = open_view("upload", home, monkeypatch)
    app.file_uploader[0].upload("autre.csv", b"%PDF-1.7").run()
    assert "C’est un PDF." in shown(app)
    assert [button.key for button in app.button] == ["sample"]


def test_the_page_asks_for_columns_and_date_order_and_the_import_keeps_the_answers(home, monkeypatch, started):
    def answer(label, column):
        next(box for box in app.selectbox if box.label == label).set_value(column).run()

    app = open_view("upload", home, monkeypatch)
    app.file_uploader[0].upload("sav.csv", TABLE).run()
    assert all(words in shown(app) for words in ("pas reconnues", "Propos", "plus de fibre"))
    assert "--" not in shown(app)
    assert "start" not in [button.key for button in app.button]
    answer("Auteur", "Propos")
    assert "choisie deux fois" in shown(app)
    answer("Auteur", "Qui")
    app.radio[0].set_value("day-first").run()
    assert "03/04/2024 à 10:00 @zoe plus de fibre" in shown(app)
    app.radio[0].set_value("month-first")  # it arrives together with the press
    click(app, "Importer et étiqueter")
    (home.home.inbox / "by-hand.csv").write_bytes(TABLE + b"R3,05/06/2024 10:00,bob,une autre ligne\n")
    operations.run(load_settings(home=home.root), Engine(), print)
    assert home.rows("SELECT day::VARCHAR AS day, screen_name FROM tweets_enriched ORDER BY day")[0] == {
        "day": "2024-03-04",
        "screen_name": "zoe",
    }
    assert sorted(file.name for file in home.home.inbox.iterdir()) == ["by-hand.csv", "sav.csv"]
    (entry,) = imports.active(home.home.journal)
    assert (entry.options["date_order"], entry.options["columns"]["full_text"]) == ("month-first", "Propos")
    assert re.search("by-hand.csv Refusé. Ses colonnes.* sav.csv Importé le", shown(app.run()))


def test_a_gzipped_archive_is_given_its_author(home, monkeypatch, started):
    post = {"id_str": "1764592310123456789", "created_at": "Mon Mar 04 10:00:00 +0000 2024", "full_text": "Bonjour"}
    content = gzip.compress(f"window.YTD.tweets.part0 = {json.dumps([{'tweet': post}])}".encode())
    app = open_view("upload", home, monkeypatch)
    app.file_uploader[0].upload("tweets.js.gz", content).run()
    assert "auteur inconnu" in shown(app)
    app.text_input[0].set_value("@Freebox").run()
    assert "@Freebox Bonjour" in shown(app)


def test_a_run_that_reads_nothing_is_started_once_for_each_upload(home, monkeypatch):
    commands = []
    monkeypatch.setattr(jobs.Job, "start", lambda job, variables: commands.append(job) or True)
    queue = UploadQueue(home.home, ReadOptions(), {})
    home.home.create()
    (home.home.inbox / "by-hand.csv").write_bytes(HEADER)
    for count in range(3):
        queue.tick()
        queue.tick()
        assert len(commands) == count
        uploads.deliver(home.home, f"{count}.csv", HEADER)


def test_a_file_uploaded_during_a_run_waits_visibly_and_is_then_imported(home):
    may_answer = threading.Event()
    first = home.export([tweet(1, "@free plus de réseau", "2024-03-04 09:00")])
    second = first.with_name("sav.csv")
    second.write_bytes(TABLE)
    with ScriptedServer(lambda call: may_answer.wait() and Fail(401)) as server:
        variables = {f"FREEMIND_{name.upper()}": value for name, value in server.settings().items()}
        with dashboard(home, **variables) as address, chromium(address, width=1280) as (alice, _):
            bob = window(alice.context.browser, address, "Bob", width=390)
            for page, file in ((alice, first), (bob, second)):
                page.goto(f"{address}/upload")
                page.locator("input[type=file]").set_input_files(file)
            bob.get_by_text("Le jour d’abord").click()
            alice.get_by_role("button", name="Importer et étiqueter").click()
            until(lambda: server.calls, 300)
            bob.get_by_role("button", name="Importer et étiqueter").click()
            row = bob.get_by_role("row", name="sav.csv")
            expect(row).to_contain_text("En attente")
            expect(bob.get_by_text("Vous pouvez fermer cet onglet")).to_be_visible()
            may_answer.set()
            expect(row).to_contain_text("Importé le", timeout=300_000)
            expect(bob.get_by_text("demande une clé")).to_be_visible(timeout=300_000)
            expect(bob.get_by_text("est terminé")).to_have_count(0)
    assert [entry.options["date_order"] for entry in imports.active(home.home.journal)] == ["auto", "day-first"]


@pytest.mark.parametrize(
    ("ending", "cause"), [("Error: the server is down\nexit status: 1\n", "is down"), ("", "interrompu")]
)
def test_a_failed_or_killed_run_is_shown_and_can_be_resumed(home, monkeypatch, started, ending, cause):
    home.home.create()
    jobs.run(home.home).log.write_text("raw_tweets: 3 days\n" + ending)
    app = open_view("upload", home, monkeypatch)
    assert cause in shown(app).partition("n’a pas abouti")[2].partition("\n")[0]
    click(app, "Lancer le traitement")
    assert started == ["run"]


def test_an_upload_replaces_no_other_file(home):
    paths = [uploads.deliver(home.home, "a.csv", content) for content in (b"1", b"2", b"2")]
    assert [(path.name, path.read_bytes()) for path in paths] == [("a.csv", b"1"), *[("a-2.csv", b"2")] * 2]


@given(st.text() | st.sampled_from(["../../x.csv", ".env", "a.part", "~$a.xlsx", "Thumbs.db", "🙂" * 300, "é" * 300]))
def test_any_name_lands_in_the_inbox_where_a_run_finds_it(tmp_path_factory, name):
    home = Home(tmp_path_factory.getbasetemp() / "names")
    path = uploads.deliver(home, name, HEADER)
    assert list(inbox.new_files(home, ReadOptions())) == [path]
    path.unlink()
