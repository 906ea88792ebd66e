import json
import pickle
import shutil
from dataclasses import asdict

import dagster as dg
import pytest

from freemind_dagster import build_defs, label
from freemind_dagster.classifier.declared import training
from freemind_dagster.domain.errors import InputError
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.review import decisions
from freemind_dagster.settings import load_settings
from tests.support.declaring import CANAL, CHAT, LETTER, OUTAGE, REPLY, SHOP, TWEETS, column, declare
from tests.support.exports import read_export, tweet
from tests.support.homes import RESULT, TestHome
from tests.support.labellers import ScriptedLabeller
from tests.support.reviewing import BILLING, current

COURRIER = '\n[labels.canal.values.courrier]\nmeans = "autre voie"\n'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("declared") / "home")
    declare(home, CANAL + COURRIER)
    home.load(TWEETS)
    return home


@pytest.fixture
def filled(original, home):
    shutil.copytree(original.root, home.root)
    return home


def decide(home, tweet_id, reviewer="alice", seen=10**9, **values):
    return decisions.decide(home.home.journal, {tweet_id: BILLING}, reviewer=reviewer, seen=seen, declared=values)


def test_each_label_is_a_column_with_a_confidence_and_useless_tweets_have_its_default(original):
    rows = original.tweets()
    assert [rows[one]["canal"] for one in (SHOP, OUTAGE, REPLY, CHAT)] == ["boutique", "aucun", "aucun", "aucun"]
    assert [(rows[one]["service"], rows[one]["motif"]) for one in (OUTAGE, REPLY, CHAT)] == [
        ("internet", "coupure"),
        ("inconnu", "aucun"),
        ("inconnu", "aucun"),
    ]
    assert 1 / 3 < rows[SHOP]["canal_confidence"] < rows[CHAT]["canal_confidence"] == 1


def test_a_label_added_later_gives_the_same_rows_and_asks_nothing_of_the_five(original, home, capsys):
    home.load(TWEETS)
    declare(home, CANAL + COURRIER)
    assert home.load().tally["labelled"] == 0
    assert home.rows(RESULT) == original.rows(RESULT)
    assert (
        "canal has too few examples to be trusted: boutique has 2, aucun has 1, courrier has 0"
        in capsys.readouterr().out
    )


def test_they_need_no_built_in_labeller_for_the_five(original, home):
    home.load(TWEETS, labeller=ScriptedLabeller())
    assert column(home, "motif")[OUTAGE] == "coupure"


def test_a_mistake_in_the_file_changes_nothing(filled):
    before = filled.home.published.read_bytes()
    declare(filled, CANAL.replace('"aucun"', '"rien"'))
    with pytest.raises(InputError, match="line 3"):
        filled.load([tweet(9)])
    assert (filled.home.published.read_bytes(), filled.changed_days()) == (before, [])


def test_a_new_day_trains_nothing_until_a_review_teaches_something(filled, monkeypatch):
    letter = "@free mon courrier recommandé reste sans réponse, la facture est fausse"
    with monkeypatch.context() as patch:
        patch.delattr(training, "train")
        filled.load([tweet(8, letter, "2024-03-08 10:00")])
        decide(filled, LETTER, canal="courrier")
        filled.load()
    filled.load([tweet(9, letter, "2024-03-09 10:00")])
    assert [column(filled, "canal")[one] for one in "89"] == ["aucun", "courrier"]
    filled.load(relabel=True)
    assert column(filled, "canal")["8"] == "courrier"


def test_a_review_outlives_renaming_and_removing_its_value_and_its_label(filled, capsys):
    decide(filled, OUTAGE, canal="courrier")
    assert (current(filled)[OUTAGE]["canal"], current(filled)[OUTAGE]["canal_confidence"]) == ("courrier", 1)
    declare(filled, CANAL)
    filled.load()
    assert column(filled, "canal")[OUTAGE] == "aucun"
    assert "no longer declares the value courrier of canal" in capsys.readouterr().out
    declare(filled, "")
    decide(filled, OUTAGE, "bob", service="tv")
    (filled.root / "labels.toml").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(training, "train")
        filled.load()
    assert "canal" not in filled.tweets()[OUTAGE]
    assert {"name": "labels_canal"} not in filled.rows("SHOW TABLES")
    decisions.undo(filled.home.journal, "bob")
    renamed = (CANAL + COURRIER).replace("canal", "voie").replace("courrier", "lettre")
    declare(filled, renamed.replace("default", 'was = "canal"\ndefault') + 'was = "courrier"')
    filled.load()
    assert (column(filled, "voie")[OUTAGE], column(filled, "service")[OUTAGE]) == ("lettre", "internet")


def test_two_reviewers_conflict_only_on_the_same_label(filled):
    decide(filled, OUTAGE, seen=0, canal="courrier")
    assert decide(filled, OUTAGE, "bob", seen=0, canal="boutique").conflicts
    assert decide(filled, OUTAGE, "bob", seen=0, motif="offre").saved
    assert (current(filled)[OUTAGE]["canal"], current(filled)[OUTAGE]["motif"]) == ("courrier", "offre")
    decisions.decide(filled.home.journal, {OUTAGE: None}, reviewer="bob", seen=10**9)
    assert (current(filled)[OUTAGE]["canal"], current(filled)[OUTAGE]["motif"]) == ("aucun", "coupure")


def test_a_few_days_can_be_published_while_the_others_wait_for_an_edited_label(filled):
    declare(filled, (CANAL + COURRIER).replace("values.boutique", "values.magasin"))
    operations.publish_days(load_settings(home=filled.root), Engine(), print, [filled.tweets()[OUTAGE]["day"]])
    assert (column(filled, "canal")[SHOP], len(filled.changed_days())) == (None, 3)


def test_a_review_survives_a_rebuild_and_a_restore_and_goes_with_its_tweet(filled, tmp_path):
    filled.cli("review", "set", CHAT, "--label", "canal=Courrier")
    assert (filled.tweets()[CHAT]["utile"], column(filled, "canal")[CHAT]) == (True, "courrier")
    filled.cli("backup", tmp_path / "backup.zip")
    restored = TestHome(tmp_path / "restored")
    restored.cli("restore", tmp_path / "backup.zip")
    assert restored.rows(RESULT) == filled.rows(RESULT)
    settings = load_settings(home=filled.root)
    operations.rebuild(settings, Engine(), print)
    assert column(filled, "canal")[CHAT] == "courrier"
    filled.cli("forget", "--tweet", CHAT, "--yes")
    assert (filled.value("SELECT count(*) FROM labels_canal"), filled.rows("FROM reviews")) == (4, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["canal=pigeon"], "choose from boutique, aucun, courrier"),
        (["voie=boutique"], "Choose from service, motif, canal"),
        (["boutique"], "NAME=VALUE"),
        (["canal=boutique", "--utile", "false"], "only on a tweet that is useful"),
    ],
)
def test_a_wrong_choice_is_refused(original, arguments, cause):
    assert cause in original.cli("review", "set", SHOP, "--label", *arguments, code=2).err


def test_an_export_has_the_columns_and_filters_on_them(original, tmp_path):
    out = tmp_path / "out.jsonl"

    def exported(*filters):
        original.cli("export", out, *(word for one in filters for word in ("--label", one)))
        return [(row["id"], row["canal"]) for row in map(json.loads, out.read_text().splitlines())]

    assert exported("canal=boutique") == [(SHOP, "boutique")]
    assert exported("canal=boutique,aucun", "service=internet") == [(OUTAGE, "aucun")]
    assert "choose from boutique" in original.cli("export", out, "--label", "canal=x", code=2).err


def test_a_text_gets_what_a_run_gives_it(original, tmp_path):
    result = label(TWEETS[0]["full_text"], home=original.root)
    stored = original.tweets()[SHOP]
    assert (result.canal, result.canal_confidence) == (stored["canal"], stored["canal_confidence"])
    assert asdict(pickle.loads(pickle.dumps(result)))["canal"] == "boutique"
    original.cli("label", "--file", original.export(TWEETS), "--column", "full_text", "--out", tmp_path / "out.csv")
    assert read_export(tmp_path / "out.csv")[0]["canal"] == "boutique"


def test_a_file_of_one_label_is_scored_and_learnt(filled, tmp_path):
    file = tmp_path / "canal.csv"
    file.write_text(f"id;Canal\n{SHOP};Boutique\n{OUTAGE};aucun\n{LETTER};courrier\n{CHAT};\n")
    before = json.loads(filled.cli("evaluate", file, "--json").out)
    assert (before["tweets"], before["figures"]["canal_accuracy"]) == (3, pytest.approx(2 / 3))
    trained = json.loads(filled.cli("train", file, "--json").out)
    assert (trained["declared"]["canal"]["tweets"], trained["new"]) == (3, trained["current"])
    filled.load(relabel=True)
    after = filled.cli("evaluate", file)
    assert ("canal: accuracy 1.000" in after.out, "may flatter its figures: 3" in after.err) == (True, True)
    file.write_text(f"id,canal\n{SHOP},pigeon\n")
    assert "line 2: canal is" in filled.cli("train", file, code=2).err


@pytest.mark.slow
def test_it_is_an_asset_with_a_check_and_definitions_loaded_before_an_edit_still_follow_the_file(filled):
    defs = build_defs(home=filled.root)
    key = dg.AssetKey("labels_canal")
    assert defs.resolve_assets_def(key).partitions_def is not None
    assert dg.AssetCheckKey(key, "schema") in {one for checks in defs.asset_checks for one in checks.check_keys}
    declare(filled, CANAL.replace("canal", "voie"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("freemind_dagster.defs.loading.load", lambda settings: defs)
        filled.cli("run")
    assert (column(filled, "voie")[SHOP], filled.changed_days()) == ("boutique", [])
