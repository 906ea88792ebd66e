import json
from contextlib import suppress

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain import flags
from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.reading import word_lists as sql
from tests.support import crowds

RAISED = {
    "self_harm": [
        "je vais me SUICIDER",
        "j'ai envie d'en finir",
        "encore un jour et je me jette par la fenêtre",
        r"bonjour\nje vais mettre fin a mes jours",
        "jvais me foutre en l’air",
        "je veux mourir",
        "je vais me tuer à cause de vous",
        "en finir avec la vie, merci free",
    ],
    "violence": [
        "je vais tuer le technicien",
        "jvais cramer la boutique",
        "je viens vous casser la gueule",
        "free🔪🔪",
    ],
    "legal": ["je porte plainte", "@DGCCRF regardez", "mise en demeure envoyée", "#avocat", "je saisis le mediateur"],
    "vulnerable": ["mon père a 91 ans", "sa téléalarme est muette", "je suis handicapée", "ma mère, âgée, est seule"],
    "churn": ["je resilie", "demain je passe chez Bouygues", "vous allez perdre un client", "je vais voir ailleurs"],
}
HARMLESS = [
    "merci d'effectuer le test, il faut s'habituer",
    "le process est long, c'est plaintif",
    "je me tue à vous le dire",
    "cette box c'est de la bombe, à mourir de rire",
    "d'ailleurs la fibre marche",
    "voir https://exemple.test/suicide/avocat",
    "client depuis 12 ans, à mon âge",
    "une priorité pour la résilience du réseau",
    "",
]


def found(texts, folder):
    lists = flags.load(folder)
    tweets = "(SELECT unnest($texts::VARCHAR[]) AS full_text, full_text AS id)"
    with duckdb.connect() as connection:
        used = sql.parameters({flag: lists[flag] for flag in flags.FLAGS})
        rows = Db(connection).rows(sql.flagged(tweets), texts=texts, **used)
    assert all(row["flags"] == [flag for flag in flags.FLAGS if flag in row["flag_words"]] for row in rows)
    return {row["id"]: json.loads(row["flag_words"]) for row in rows}


def test_each_flag_is_raised_whatever_the_case_accents_and_escapes(tmp_path):
    expected = {text: [flag] for flag, texts in RAISED.items() for text in texts}
    assert {text: list(words) for text, words in found(list(expected), tmp_path).items()} == expected


def test_fragments_idioms_and_links_raise_nothing(tmp_path):
    assert found(HARMLESS, tmp_path) == {text: {} for text in HARMLESS}


def test_a_flag_shows_all_its_words_even_beside_an_exception(tmp_path):
    text = "D'ailleurs : avocat tribunal, et je RÉSILIE"
    assert found([text], tmp_path)[text] == {"legal": ["avocat", "tribunal"], "churn": ["résilie"]}


@pytest.mark.slow
@given(st.lists(st.text("ab é.*|()-'\\[+$🔪", max_size=8), max_size=3))
def test_any_list_is_refused_or_usable_and_never_matches_everything(tmp_path_factory, entries):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "flags.toml").write_text(f"[legal]\nwords = {json.dumps(entries, ensure_ascii=False)}", encoding="utf-8")
    with suppress(InputError):
        assert duckdb.connect().execute(
            "SELECT regexp_matches(' zz  z ', ?)", [flags.load(folder)["legal"].words]
        ).fetchall() == [(False,)]


@pytest.mark.slow
def test_an_edited_list_reaches_every_day_and_leaves_the_other_lists(march_home):
    copy = march_home.root / "flags.toml"
    march_home.cli("triage", "--copy-flags")
    march_home.add()
    assert march_home.changed_days() == []
    copy.write_text('[churn]\nwords = ["forfait(s)"]', encoding="utf-8")
    assert "exists already" in march_home.cli("triage", "--copy-flags", code=2).err
    march_home.load(labeller=crowds.labeller())
    assert march_home.value("SELECT count(*) FROM tweets_enriched WHERE flags = ['churn']") == 78
    assert march_home.tweets()["1"]["flags"] == ["legal"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[churn]\nwords = [oops]", "line 2"),
        ('[churm]\nwords = ["a"]', "[churm] is not one of"),
        ('[churn]\nwords = "a"', "must be a list"),
        ('[churn]\nwords = ["a(b"]', "'a(b' is not a word"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "flags.toml").write_text(content)
    with pytest.raises(InputError, match=r"flags\.toml") as error:
        flags.load(tmp_path)
    assert cause in str(error.value)
