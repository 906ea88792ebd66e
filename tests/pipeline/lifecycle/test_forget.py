"""`freemind forget`, with Dagster. `test_erasing.py` has what goes and what stays."""

import socket

import dagster as dg
import pytest

from freemind_dagster.defs.engine import DagsterEngine
from freemind_dagster.defs.instance import open_instance
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import recovery
from freemind_dagster.storage.erasure import warehouse_rows
from freemind_dagster.storage.journal import events, reviews
from tests.support.dagster_runs import execute
from tests.support.exports import THREAD, tweet, write_export
from tests.support.forgetting import files_holding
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


def quote_in_history(instance):
    """As an earlier release's previews did, and as a user's own asset may."""
    instance.report_runless_asset_event(dg.AssetMaterialization("mine", metadata={"seen": f"@Discrete: {SECRET}"}))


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
    with known.home.own_dagster(), open_instance(known.home) as instance:  # as `freemind ui` holds them
        quote_in_history(instance)
        holding = {name.removesuffix("-wal") for name in files_holding(known, SECRET)}
        assert {"journal.sqlite", "freemind.duckdb", "index.db"} <= holding
        runs = set(instance.get_run_ids())
        known.cli("forget", "--author", "discrete", stdin="y\n")
        assert files_holding(known, SECRET, "discrete", "ancien_nom") == []
        assert set(instance.get_run_ids()) > runs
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
    assert files_holding(known, SECRET) == []
    known.load([tweet(6, SECRET, by="nouveau_nom", user_id=77), tweet(7, SECRET, by="DISCRETE"), tweet(8)])
    assert set(known.tweets()) == {"2", "8", "101", "102", "103", "104"}
    assert files_holding(known, SECRET) == []


def cut_short(home, monkeypatch, owner=warehouse_rows, name="erase"):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, interrupt)
        home.cli("forget", "--author", "discrete", "--yes", code=1)


@pytest.mark.parametrize("job", ["freemind_pipeline", "publish", "import_inbox"])
def test_an_erasure_that_was_cut_short_is_finished_by_a_job_launched_from_dagster(known, monkeypatch, job):
    cut_short(known, monkeypatch)
    assert recovery.is_behind(known.home)  # so the sensor launches one
    with known.home.own_dagster():
        assert execute(known, job).success
    assert set(known.tweets()) == {"2", "101", "102", "103", "104"}
    assert files_holding(known, SECRET) == []


def test_a_history_that_was_left_is_erased_by_the_next_run(known, monkeypatch):
    with open_instance(known.home) as instance:
        quote_in_history(instance)
    cut_short(known, monkeypatch, DagsterEngine, "erase_history")
    assert {name.removesuffix("-wal") for name in files_holding(known, SECRET)} == {"index.db", ".db"}
    assert "may still quote" not in known.cli("run").err
    assert files_holding(known, SECRET) == []
