import json

import pytest

from tests.support.exports import tweet
from tests.support.homes import TestHome
from tests.support.labellers import ScriptedLabeller

ANSWERS = {
    "1": (True, "probleme", "neutre", "panne", 1),
    "2": (True, "question", "mecontent", "information", 9),
    "3": (True, "probleme", "colere", "panne", 9),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("explain") / "home")
    rows = [
        tweet(1, "Incident en cours à Lyon", by="Free_1337"),
        tweet(2, "@Free_1337 ça revient quand ?\x1b[2J", in_reply_to=1),
        tweet(3),
    ]
    home.load(rows, labeller=ScriptedLabeller(lambda question: ANSWERS[question.id]))
    return home


@pytest.mark.slow
def test_explain_shows_the_checker_the_dialogue_and_the_gate(home):
    out = home.cli("explain", 2).out
    assert "CONTEXT_INCIDENT (propose type_probleme : information → panne); GRAVITY_RANGE (corrige score_grav" in out
    assert "Non, CONTEXT_INCIDENT" not in out
    assert "broken  CONTEXT_INCIDENT : Le contexte signale un incident" in out
    assert "J'élimine : utile = true et sentiment = mecontent et score_gravite hors de [2, 6]." in out
    assert "Gate: accepted (24 clauses, 5 requêtes)" in out
    assert (out.count("\n  query "), out.count("\n  met ")) == (5, 23)
    assert out.endswith("question, sentiment = tres_negatif, type_probleme = information, score_gravite = 9\n")
    assert "\x1b" not in out


def test_explain_fills_in_an_invalid_answer(home):
    explained = json.loads(home.cli("explain", 3, "--json").out)
    assert (explained["checker_status"], explained["labels"]["sentiment"]) == ("fail", None)
    assert explained["standing"]["sentiment"] == "outrage_critique"
    assert "(complète sentiment)" in home.cli("explain", 3).out


def test_an_unknown_tweet_is_a_clear_error(home):
    assert 'no labelled tweet with the id "4\' OR true"' in home.cli("explain", "4' OR true", code=2).err


def test_explain_creates_no_home(tmp_path):
    assert "Nothing has been imported" in TestHome(tmp_path / "none").cli("explain", 1, code=2).err
    assert not list(tmp_path.iterdir())
