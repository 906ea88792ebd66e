import json

import pytest

from freemind_dagster.agents.prompting.prompts import BUILT_IN
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.journal import reviews
from tests.support.exports import tweet
from tests.support.model_server import Fail, ScriptedServer
from tests.support.oracle import target_of

pytestmark = pytest.mark.slow

BILL = Labels(utile=True, categorie="question", sentiment="neutre", type_probleme="facturation", score_gravite=0)
TEXTS = {
    "1": "Pourquoi ma facture de mars a augmenté ? {{full_text}}",
    "2": "La fibre est coupée dans tout le quartier",
    "3": "Ma facture d'avril a encore augmenté",
}


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def reviewed(home):
    home.add([tweet(id, text) for id, text in TEXTS.items()])
    for id in "12":
        reviews.add(home.home.journal, id, BILL, reviewer="a")
    return home


def prompts(server, id):
    return [call.prompt for call in server.calls if target_of(call) == TEXTS[id]]


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_an_agent_is_shown_the_nearest_reviewed_tweet_but_never_its_own_review(reviewed, server, mode):
    reviewed.load(**server.settings(), examples=1, mode=mode)
    shown = {
        id: {
            prompt.split("<exemple>\n", 1)[1].split("\n</exemple>\n\n<tweet_cible>")[0]
            for prompt in prompts(server, id)
        }
        for id in "13"
    }
    bill = '{"sujet":"facturation","nature":"question","ton":"neutre","utile":true,"note":0}'
    assert shown == {"3": {f"{TEXTS['1']}\n{bill}"}, "1": {f"{TEXTS['2']}\n{bill}"}}


def test_examples_are_off_by_default_and_a_new_review_costs_no_request(reviewed, server):
    settings = server.settings() | {"mode": "fused"}
    reviewed.load(**settings)
    assert not any("exemple>" in call.prompt for call in server.calls)
    name = reviewed.load(**settings, examples=2, relabel=True).labeller.name
    assert len(server.calls) == 6

    reviews.add(reviewed.home.journal, "3", BILL, reviewer="a")
    assert reviewed.load(**settings, examples=2, relabel=True).labeller.name == name
    reviewed.load(relabel=True)  # the built-in labeller, after which only the journal has the answers
    reviewed.load(**settings, examples=2, relabel=True)
    assert len(server.calls) == 6
    assert reviewed.tweets()["3"]["llm_model"] == "scripted"


def test_examples_give_way_when_the_prompt_is_too_long(reviewed, server):
    server.script = lambda call: Fail(400, "exceeds the available context size") if "<exemple>" in call.prompt else None
    reviewed.load(**server.settings(), examples=2, mode="fused")
    assert reviewed.tweets()["3"]["categorie"] == "probleme"
    assert ["<exemple>" in prompt for prompt in prompts(server, "3")] == [True, False]


def test_prompts_with_no_place_for_examples_are_refused(home, server, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(BUILT_IN.read_bytes())).replace("{{examples}}", ""))
    outcome = home.cli("doctor", *server.flags(), "--examples=2", "--prompts", tmp_path / "p.json", code=2)
    assert "Add {{examples}}" in outcome.err
