"""What a model's bad answers may cost: never a label that was valid, and never a whole run's worth of requests."""

import json

import pytest

from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.settings import Settings, load_settings
from tests.support.homes import RESULT, TestHome
from tests.support.model_server import LABELS, Say, values

pytestmark = pytest.mark.slow

GARBAGE = Say("Il fait beau\x1b[2J")


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ({"categorie": "Problème", "type_probleme": "PANNE", "score_gravite": "5", "utile": "True"}, {}),
        (
            {"sentiment": "« Très_Négatif »", "score_gravite": "'-3'"},
            {"sentiment": "tres_negatif", "score_gravite": -3},
        ),
        (
            {"utile": "false", "categorie": '"question"'},
            {"utile": False, "categorie": "question", "score_gravite": None},
        ),
        ({"utile": 1, "categorie": "problemes", "sentiment": ["negatif"]}, dict.fromkeys(list(LABELS)[:3])),
    ],
)
def test_case_accents_and_quotes_are_forgiven_and_nothing_else(serve, labeller, label, said, meant):
    answer = {key.replace("categorie", "Catégorie"): value for key, value in (LABELS | said).items()}
    server = serve(lambda call: Say(json.dumps(answer)))
    assert json.dumps(values(label(labeller(server, mode="fused"), "a")["0"])) == json.dumps(LABELS | meant)


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_garbage_stops_a_relabelling_early_with_a_sample_and_changes_no_label(serve, export, home, mode):
    home, server = TestHome(home), serve(lambda call: GARBAGE)
    home.load(export([f"@free panne numéro {number}" for number in range(100)]))
    before, settings = home.rows(RESULT), server.settings() | {"mode": mode}
    for _ in range(2):
        server.calls.clear()
        with pytest.raises(
            FreeMindError, match=r"answers are invalid(.|\n)*tweet 10\d\d: .*'Il fait beau\\x1b"
        ) as stop:
            home.load(relabel=True, **settings)
        assert stop.value.exit_code == 1
        assert len(server.calls) < 50 * 3 * (5 if mode == "agents" else 1)
    home.load()
    assert home.rows(RESULT) == before


def test_a_server_that_goes_wrong_midway_is_asked_again_for_all_that_it_garbled(serve, export, home):
    home, server = TestHome(home), serve(lambda call: GARBAGE if call.number > 60 else None)
    settings = server.settings() | {"mode": "fused"}
    with pytest.raises(FreeMindError, match="answers are invalid"):
        home.load(export([f"@free panne numéro {number}" for number in range(150)]), **settings)
    server.calls.clear()
    server.script = lambda call: None
    home.load(**settings)
    assert len(server.calls) == 150 - 60
    assert home.value("SELECT count(*) FROM tweets_enriched WHERE checker_status = 'ok'") == 150


def test_a_few_invalid_answers_keep_their_paid_labels_even_through_a_rebuild(serve, export, home, capsys):
    def script(call):
        if call.body["model"] == "first":
            return {"sentiment": "colere"} if "numéro 2." in call.prompt else None
        return GARBAGE if "numéro 1." in call.prompt or "numéro 2." in call.prompt else {"sentiment": "mecontent"}

    home, settings = TestHome(home), serve(script).settings()
    home.load(export([f"@free panne numéro {number}." for number in range(60)]), **settings | {"model": "first"})
    assert "no valid answer for tweet 1002." in capsys.readouterr().out
    home.load(relabel=True, **settings)
    assert "no valid answer for tweet 1001, 1002." in capsys.readouterr().out
    labels = {tweet: tuple(row[name] for name in LABELS) for tweet, row in home.tweets().items()}
    assert (labels["1001"], labels["1002"][:3]) == (tuple(LABELS.values()), (True, "probleme", None))
    assert [sentiment for _, _, sentiment, *_ in labels.values()].count("mecontent") == 58
    before = home.rows(RESULT)
    operations.rebuild(load_settings(home=home.root), Engine(), print)
    assert home.rows(RESULT) == before


def test_the_keys_of_paid_answers_are_those_of_the_first_release():
    keys = [
        Team(Settings(backend=backend, model="m", mode=mode, prompts=EARLIER)).agents[0].key(Question("1", "a"))
        for backend, mode in (("ollama", "agents"), ("openai", "fused"))
    ]
    assert keys == ["d1ed4436f3a8f56520f73c0f3df268d9", "2420bb61d59bbc1a6d50e0aa47af9608"]
