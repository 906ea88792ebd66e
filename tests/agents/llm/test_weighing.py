"""An LLM's beliefs, leant towards the common values or blended with the built-in labeller's."""

import json

import pytest

from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.domain.labels import GRAVITY
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from tests.support.exports import tweet
from tests.support.homes import TestHome
from tests.support.model_server import Say, token, values

pytestmark = pytest.mark.slow

OUTAGE = "@free Plus d'internet depuis trois jours, la box reste bloquée, c'est une panne générale ?"
WRONG = {"categorie": "retour_client", "type_probleme": "facturation", "sentiment": "positif", "score_gravite": -4}


@pytest.fixture
def chosen(tmp_path):
    return lambda server, **settings: choose_labeller(Settings(**server.settings(), **settings), Home(tmp_path))


def hesitating(sure):
    def script(call):
        if call.labels != ("categorie",):
            return None
        [(key, word)] = call.spelt({"categorie": "retour_client"}).items()
        tokens = [token(f'{{"{key}":"'), token(word, sure, {"pro": 1 - sure}), token('"}')]
        return Say(json.dumps({key: word}), tokens=tokens)

    return script


@pytest.mark.parametrize(
    ("sure", "prompts", "value"),
    [(0.55, None, "probleme"), (0.9, None, "retour_client"), (0.55, EARLIER, "retour_client")],
)
def test_a_close_call_goes_to_the_common_value_but_not_with_the_earlier_prompts(
    serve, chosen, label, sure, prompts, value
):
    answer = label(chosen(serve(hesitating(sure)), prompts=prompts), "a")["0"]["categorie"]
    assert answer.value == value
    assert answer.confidence == pytest.approx(answer.probabilities[value])


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_the_share_decides_between_the_two_and_another_share_asks_for_nothing_but_a_score(serve, chosen, label, mode):
    server = serve(lambda call: WRONG)
    heavy = values(label(chosen(server, mode=mode, blend=0.95), OUTAGE)["0"])
    assert heavy == {"utile": True, **WRONG}
    server.calls.clear()

    answers = label(chosen(server, mode=mode, blend=0.1), OUTAGE)["0"]
    light = values(answers)
    assert (light["categorie"], light["type_probleme"]) == ("probleme", "panne")
    assert 0 < GRAVITY[light["sentiment"]].clamp(light["score_gravite"]) == light["score_gravite"]
    assert answers["categorie"].model.startswith("scripted+local-")
    assert [call.labels for call in server.calls] == [("score_gravite",)] * (mode == "agents")
    assert all(
        f"base {GRAVITY[light['sentiment']].base}" in call.body["messages"][1]["content"] for call in server.calls
    )


def test_a_blend_hides_no_invalid_answer(serve, chosen, label):
    answers = label(chosen(serve(lambda call: {"sentiment": "colere"}), blend=0.3), OUTAGE)["0"]
    assert answers["sentiment"].value is None
    assert answers["sentiment"].error


def test_blended_labels_are_paid_ones_which_a_rebuild_gives_back(serve, tmp_path):
    home, server = TestHome(tmp_path / "home"), serve(lambda call: {"utile": False})
    home.load([tweet(1, OUTAGE)], **server.settings(), mode="fused", blend=0.2)
    select = "SELECT utile, type_probleme, score_gravite, confidence, llm_model FROM tweets_enriched"
    [before] = home.rows(select)
    assert (before["utile"], before["type_probleme"], before["score_gravite"] > 0) == (True, "panne", True)
    home.cli("rebuild")
    assert (home.rows(select), len(server.calls)) == ([before], 1)
