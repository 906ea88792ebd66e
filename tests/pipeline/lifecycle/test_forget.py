import socket

import duckdb
import pytest

from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import recovery
from freemind_dagster.storage import sources
from freemind_dagster.storage.journal import events, reviews
from tests.support.dagster_runs import execute
from tests.support.exports import THREAD, tweet, write_export
from tests.support.labellers import OUTAGE, ScriptedLabeller

pytestmark = pytest.mark.slow

SECRET = "ZQXJ-rue-des-lilas"
ROWS = [
    *THREAD,
    tweet(1, f"j'habite {SECRET}", by="Discrete", user_id=77, in_reply_to=101),
    tweet(2, "une réponse", "2024-03-06 10:00", "client_b", in_reply_to=1, langue="fr"),
    tweet(3, f"RT @discrete: j'habite {SECRET}", by="client_c"),
    tweet(4, f"encore {SECRET}", by="ancien_nom", user_id=77),
    tweet("", f"ligne cassée {SECRET}", by="Discrete"),
    tweet("", "ligne cassée d'un autre", by="client_c"),
]


def quotes_its_context(question):
    return (True, "probleme", question.ctx_before, "panne", 5) if question.id == "2" else OUTAGE


def files_with_the_secret(home):
    """As bytes, and through DuckDB for the formats that compress text."""
    found = []
    for file in filter(lambda path: path.is_file(), home.root.rglob("*")):
        content = file.read_bytes().decode(errors="ignore")
        if file.suffix == ".parquet":
            content += str(duckdb.connect().sql(f"SELECT t::VARCHAR FROM '{file}' t").fetchall())
        if file.suffix == ".duckdb":
            with duckdb.connect(file, read_only=True) as db:
                for (table,) in db.execute("SHOW TABLES").fetchall():
                    content += str(db.execute(f"SELECT t::VARCHAR FROM {table} t").fetchall())
        if SECRET in content:
            found.append(file.name)
    return found


@pytest.fixture
def known(home):
    home.home.create()
    home.load(
        write_export(home.home.inbox / "export.csv", ROWS), labeller=ScriptedLabeller(quotes_its_context, costly=True)
    )
    return home


def test_it_says_what_it_would_erase_and_without_a_yes_changes_nothing(known):
    outcome = known.cli("forget", "--author", "@DISCRETE", code=1)
    assert "3 (1 from @Discrete, 1 from @client_c, 1 from @ancien_nom)" in outcome.out
    assert "export.csv" in outcome.out
    known.load([tweet(5, by="Discrete")])
    assert {"1", "5"} <= set(known.tweets())


def test_no_file_of_the_home_keeps_the_text_and_nothing_else_is_lost(known):
    reviews.add(known.home.journal, "1", Labels(**OPERATOR_REPLY), reviewer="test", note=SECRET)
    reviews.add(known.home.journal, "103", Labels(**OPERATOR_REPLY), reviewer="test")
    with events.log(known.home.journal) as log:
        log.add("quote", "x", {"examples": [{"id": "1", "text": SECRET}]})
        log.add("quote", "y", {"examples": [{"id": "103"}]})
    known.cli("run")
    assert {"journal.sqlite", "freemind.duckdb", "index.db"} <= {
        n.removesuffix("-wal") for n in files_with_the_secret(known)
    }
    known.cli("forget", "--author", "discrete", stdin="y\n")
    assert files_with_the_secret(known) == []
    for _ in ("as published", "rebuilt"):
        tweets = known.tweets()
        assert set(tweets) == {"2", "101", "102", "103", "104"}
        assert (tweets["2"]["ctx_before"], tweets["2"]["extra"]) == (None, '{"langue": "fr"}')
        assert (tweets["104"]["llm_model"], tweets["103"]["label_source"]) == ("scripted", "human")
        assert known.value("SELECT count(*) FROM rejected_rows") == 1
        known.home.warehouse.delete()
        known.load()
    with events.log(known.home.journal) as log:
        assert [event.subject for event in log.read("quote")] == ["y"]


def test_it_needs_no_model_server_and_keeps_the_person_out_of_later_imports(known):
    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        server = ["--backend", "ollama", "--model", "m", "--base-url", f"http://127.0.0.1:{silent.getsockname()[1]}"]
        known.cli("forget", "--author", "discrete", "--yes", *server)
    assert files_with_the_secret(known) == []
    known.load([tweet(6, SECRET, by="nouveau_nom", user_id=77), tweet(7, SECRET, by="DISCRETE"), tweet(8)])
    assert set(known.tweets()) == {"2", "8", "101", "102", "103", "104"}
    assert files_with_the_secret(known) == []


def cut_short(home, monkeypatch, owner=recovery, name="reload"):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, interrupt)
        home.cli("forget", "--author", "discrete", "--yes", code=1)
    assert "1" in home.tweets()


@pytest.mark.parametrize("moment", [(recovery, "reload"), (sources, "_unredacted")], ids=lambda moment: moment[1])
def test_an_erasure_that_was_cut_short_is_finished_by_the_next_run(known, monkeypatch, moment):
    cut_short(known, monkeypatch, *moment)
    known.cli("run")
    assert files_with_the_secret(known) == []


@pytest.mark.parametrize("job", ["freemind_pipeline", "publish", "import_inbox"])
def test_an_erasure_that_was_cut_short_is_finished_by_a_job_launched_from_dagster(known, monkeypatch, job):
    cut_short(known, monkeypatch)
    assert recovery.is_behind(known.home)  # so the sensor launches one
    with known.home.own_dagster():
        assert execute(known, job).success
    assert set(known.tweets()) == {"2", "101", "102", "103", "104"}
    assert files_with_the_secret(known) == []


def test_the_tables_are_erased_at_once_and_a_history_in_use_as_soon_as_it_is_free(known, monkeypatch):
    known.cli("run", "--context-chars", 700)
    cut_short(known, monkeypatch, DagsterEngine, "erase_history")
    with known.home.own_dagster():
        assert "history of runs may still quote" in known.cli("run").err
    assert "1" not in known.tweets()
    assert "index.db" in {name.removesuffix("-wal") for name in files_with_the_secret(known)}
    assert "Warning" not in known.cli("run").err
    assert files_with_the_secret(known) == []


def test_it_waits_for_the_ui_to_be_stopped(known):
    with known.home.own_dagster():
        assert "Stop it first" in known.cli("forget", "--author", "discrete", "--yes", code=1).err
    known.load([tweet(5, by="Discrete")])
    assert "5" in known.tweets()
