import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.dashboard import uploads
from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle import inbox
from freemind_dagster.storage.home import Home
from tests.support.browser import click, open_view, shown
from tests.support.paths import SAMPLE

pytestmark = pytest.mark.slow

HEADER = b"id,created_at,full_text,screen_name\n"


@pytest.fixture
def started(monkeypatch):
    """The browser's test has the real run."""
    commands = []
    monkeypatch.setattr(jobs.Job, "start", lambda job, variables: commands.append(job.arguments[0]))
    return commands


def test_an_empty_home_offers_the_sample(home, monkeypatch, started):
    click(open_view("upload", home, monkeypatch), "Essayer avec l’exemple")
    assert ((home.home.inbox / SAMPLE.name).read_bytes(), started) == (SAMPLE.read_bytes(), ["run"])


def test_a_file_is_described_before_anything_is_stored(home, monkeypatch, started):
    app = open_view("upload", home, monkeypatch)
    content = HEADER + b"1,2024-03-04T10:00:00Z,bonjour,a\n2,jamais,bonsoir,b\n"
    app.file_uploader[0].upload("../mars 2024.csv", content).run()
    assert app.subheader[0].value == "1 tweet, 1 ligne rejetée"
    assert all(fact in shown(app) for fact in ("virgule", "in_reply_to is missing", "jamais", "du 04/03/2024"))
    assert not home.root.exists()
    click(app, "Importer et étiqueter")
    assert [(file.name, file.read_bytes()) for file in home.home.inbox.iterdir()] == [("mars_2024.csv", content)]


def test_a_refused_file_is_explained_and_cannot_be_imported(home, monkeypatch):
    app = open_view("upload", home, monkeypatch)
    app.file_uploader[0].upload("autre.csv", b"a,b\n1,2\n").run()
    assert "autre.csv lacks the columns" in shown(app)
    assert [button.key for button in app.button] == ["sample"]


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
    paths = [uploads.deliver(home.home, "a.csv", content) for content in (b"1", b"2")]
    assert [(path.name, path.read_bytes()) for path in paths] == [("a.csv", b"1"), ("a-2.csv", b"2")]


@given(st.text() | st.sampled_from(["../../x.csv", ".env", "a.part", "~$a.xlsx", "Thumbs.db", "🙂" * 300, "é" * 300]))
def test_any_name_lands_in_the_inbox_where_a_run_finds_it(tmp_path_factory, name):
    home = Home(tmp_path_factory.getbasetemp() / "names")
    path = uploads.deliver(home, name, HEADER)
    assert list(inbox.new_files(home, ReadOptions())) == [path]
    path.unlink()
