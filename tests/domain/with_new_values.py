"""Run by `test_new_value.py` alone, in a copy of the package that declares `idee`, `inquiet` and `fraude`."""

import json
import os
import runpy
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from freemind_dagster.agents.cascade import student
from freemind_dagster.agents.prompting.prompts import load_prompts
from freemind_dagster.classifier.examples import corpus
from freemind_dagster.classifier.model import Model
from freemind_dagster.classifier.store import SHIPPED_FILE
from freemind_dagster.classifier.training import train
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import LABELS, VALUES, Labels
from tests.support.browser import open_view, shown
from tests.support.exports import THREAD
from tests.support.homes import RESULT, TestHome
from tests.support.model_server import ScriptedServer
from tests.support.paths import REPOSITORY, SAMPLE

NEW = {"categorie": "idee", "sentiment": "inquiet", "type_probleme": "fraude"}
FIVE = {"utile": True, **NEW, "score_gravite": 8}


@pytest.fixture
def earlier(home):
    """The sample, as it was labelled before the values were declared."""
    shutil.copytree(os.environ["TEST_EARLIER_HOME"], home.root)
    return home


def test_the_built_in_model_answers_as_it_did(earlier, tmp_path):
    home = TestHome(tmp_path / "now")
    home.load(SAMPLE)
    place = VALUES["sentiment"].index("inquiet")
    parted = VALUES["sentiment"][place - 1 : place + 2]  # its neighbours are no longer one step apart
    for before, now in zip(earlier.rows(RESULT), home.rows(RESULT), strict=True):
        assert [now[label] for label in LABELS] == [before[label] for label in LABELS]
        if now["sentiment"] not in parted:
            assert now["confidence"] == pytest.approx(before["confidence"])


def test_a_review_to_them_reaches_the_run_the_brief_the_export_and_the_dashboard(earlier, tmp_path, monkeypatch):
    row = earlier.rows("FROM tweets_enriched WHERE utile AND label_source = 'model' ORDER BY id")[0]
    flags = [f"--{label.replace('_', '-')}={str(value).lower()}" for label, value in FIVE.items()]
    earlier.cli("review", "set", row["id"], *flags, "--reviewer=alice")
    earlier.cli("run")
    assert {label: earlier.tweets()[row["id"]][label] for label in LABELS} == FIVE

    earlier.cli("brief", row["day"], "--week", "--out", tmp_path / "brief.json")
    figures = {item["key"]: item for item in json.loads((tmp_path / "brief.json").read_bytes())["items"]}
    assert (figures["type_fraude"]["text"], figures["type_fraude"]["value"]) == ("Tweets de type escroquerie", 1)
    earlier.cli("brief", row["day"], "--week", "--out", tmp_path / "brief.pdf")

    earlier.cli("export", tmp_path / "out.parquet", "--type-probleme=fraude", "--sentiment=inquiet")
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == [row["id"]]

    app = open_view("explore", earlier, monkeypatch, type_probleme="fraude")
    assert [word for word in ("Idée", "Escroquerie", "Inquiet") if word not in shown(app)] == []
    assert "#009e73" in "".join(str(chart.proto) for chart in app.get("echarts_chart"))


def test_a_score_must_be_in_the_new_range():
    with pytest.raises(ValueError, match="with sentiment inquiet, score_gravite is 1 to 8"):
        Labels(**FIVE | {"score_gravite": 9})


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_an_llm_is_told_of_them_and_may_give_them(home, mode):
    with ScriptedServer(lambda call: FIVE) as server:
        home.load(THREAD, **server.settings(), mode=mode)
    assert {label: home.tweets()["103"][label] for label in LABELS} == FIVE
    told = {"categorie": "il propose.", "sentiment": "il a peur.", "type_probleme": "hameçonnage."}
    for label, value in NEW.items():
        call = next(call for call in server.calls if label in call.labels)
        assert value in call.schema["properties"][load_prompts().terms[label].key]["enum"]
        assert f"- {value} : {told[label]}\n" in call.prompt
    assert any((" inquiet 3," if mode == "fused" else "de 1 à 8") in c.prompt for c in server.calls)
    assert "inquiet" in home.cli("explain", 103).out


def test_a_model_trained_on_them_gives_them():
    invented = corpus()[::20]
    examples = [
        replace(invented[0], question=Question(str(n), f"faux sms numéro {n}"), labels=Labels(**FIVE), author=str(n))
        for n in range(15)
    ]
    answers = train(examples, invented=invented).model.predict([Question("", "faux sms numéro 99")], list(NEW))
    assert {label: VALUES[label][answers[label].codes[0]] for label in NEW} == NEW


def test_the_cascades_student_learns_them():
    readings = student.read(Model.from_bytes(SHIPPED_FILE.read_bytes()), [Question("", "faux sms")] * 60)
    learnt = student.Student.learn(readings, [FIVE] * 60)
    assert learnt.knows_every_value
    assert learnt.guess("score_gravite", readings[0], "inquiet").value == 8


def test_the_docs_list_them():
    pages = runpy.run_path(str(REPOSITORY / "docs" / "generate.py"))["PAGES"]
    assert "| `inquiet` | afraid | 3 | 1 to 8 |" in pages["labels.md"]()
    assert all(f"`{value}`" in pages[name]() for value in NEW.values() for name in ("labels.md", "tables.md"))
