import json

import pytest

from freemind_dagster import label
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.settings import load_settings
from tests.support.declaring import CANAL, CHAT, OUTAGE, SHOP, TWEETS, column, declare
from tests.support.homes import TestHome
from tests.support.model_server import Say, token

pytestmark = pytest.mark.slow

BY_LLM = CANAL.replace("default", 'by = "llm"\ndefault')
PRO = """
[labels.pro]
question = "Est-ce un {{professionnel}} ?"
default = "non"
by = "llm"
values = {oui.means = "il parle de son commerce", non.means = "il n'en parle pas"}
"""


@pytest.fixture
def home(tmp_path):
    return TestHome(tmp_path / "home")


@pytest.fixture
def server(serve):
    def script(call):
        shop = "boutique" if "magasin me dit" in call.prompt else "aucun"
        return {"utile": "Qui regarde" not in call.prompt, "canal": shop, "pro": "oui"}

    return serve(script)


def asked(server):
    """The labels of each request since the last call."""
    labels = [call.labels for call in server.calls]
    server.calls.clear()
    return labels


def test_one_request_a_useful_tweet_and_no_edit_asks_again_for_another_label(home, server):
    declare(home, BY_LLM + PRO)
    home.load(TWEETS, **server.settings())
    assert [labels for labels in asked(server) if "canal" in labels or "pro" in labels] == [("canal", "pro")] * 3
    assert [column(home, "pro")[one] for one in (SHOP, CHAT)] == ["oui", "non"]

    declare(home, BY_LLM + PRO.replace("son commerce", "son entreprise"))
    home.load(**server.settings())
    assert asked(server) == [("pro",)] * 3
    renamed = BY_LLM.replace("canal", "voie").replace("values.boutique", "values.magasin")
    for text in (BY_LLM, renamed + PRO):
        declare(home, text)
        home.load(**server.settings())
    operations.rebuild(load_settings(home=home.root), Engine(), print)
    home.load(relabel=True)
    assert (asked(server), column(home, "voie")[SHOP], column(home, "pro")[SHOP]) == ([], "magasin", "oui")


def test_the_built_in_labeller_stands_in_until_there_is_an_llm_and_a_plan_counts_the_requests(home, server, capsys):
    declare(home, PRO)
    home.load(TWEETS)
    assert (column(home, "pro")[OUTAGE], "the built-in labeller answered" in capsys.readouterr().out) == ("non", True)
    flags = ["--backend", "ollama", "--base-url", server.url, "--model", "scripted"]
    assert json.loads(home.cli("plan", "--json", *flags).out)["requests"] == 3
    home.load(**server.settings())
    assert (asked(server), column(home, "pro")[OUTAGE]) == ([("pro",)] * 3, "oui")


def test_an_invalid_answer_is_null_until_a_relabelling_mends_it(home, serve):
    answer = {"pro": "peut-être"}
    server = serve(lambda call: answer if "plus de fibre" in call.prompt else {"pro": "non"})
    declare(home, PRO)
    home.load(TWEETS[:2], **server.settings())
    assert column(home, "pro") == {SHOP: "non", OUTAGE: None}
    assert any('« pro » doit valoir "oui" ou "non"' in call.prompt for call in server.calls)
    answer["pro"] = "Oui"
    home.load(relabel=True, **server.settings())
    assert column(home, "pro") == {SHOP: "non", OUTAGE: "oui"}


def test_a_text_gets_the_models_value_with_its_confidence(home, serve):
    tokens = [token('{"pro": "'), token("oui", 0.6, {"non": 0.2}), token('"}')]
    server = serve(lambda call: Say('{"pro": "oui"}', tokens=tokens) if call.labels == ("pro",) else None)
    declare(home, PRO)
    result = label("ma boulangerie est sans internet", home=home.root, **server.settings())
    assert (result.pro, result.pro_confidence, result.service) == ("oui", 0.75, "internet")
