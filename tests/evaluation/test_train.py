import json

import pytest

from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.journal import given_labels, reviews
from tests.support.labellers import OUTAGE, ScriptedLabeller

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_corpus")]


def train(home, *arguments):
    return json.loads(home.cli("train", *arguments, "--json").out)


def in_use(home):
    [name] = [model["name"] for model in json.loads(home.cli("models", "list", "--json").out) if model["in_use"]]
    return name


@pytest.fixture
def right(known):
    return {id: tuple(example.labels.model_dump().values()) for id, example in list(known.items())[:150]}


def test_a_worse_model_is_kept_aside_unless_forced_and_can_be_rolled_back(filled, right, labels_file):
    # The shipped model has learnt these invented tweets, so no model that holds them out can match it.
    shipped, outcome = in_use(filled), train(filled, labels_file(right))
    assert (outcome["verdict"], outcome["scored"], in_use(filled)) == ("worse", 150, shipped)
    assert outcome["new_figures"]["type_probleme_accuracy"] < outcome["current_figures"]["type_probleme_accuracy"]

    assert f"{outcome['new']} is now in use" in filled.cli("train", "--force").out  # the file was not lost
    assert "--relabel` applies it" in filled.cli("evaluate", labels_file(right)).err
    filled.load(relabel=True)
    assert {row["llm_model"] for row in filled.tweets().values()} == {outcome["new"]}
    assert (
        "trained on, which flatters these figures; score other tweets: 150"
        in filled.cli("evaluate", labels_file(right)).err
    )

    assert shipped in filled.cli("models", "rollback").out
    assert "no earlier one" in filled.cli("models", "rollback", code=2).err
    assert outcome["new"] in filled.cli("models", "use", "nonsense", code=2).err
    filled.cli("models", "use", outcome["new"])
    assert f"*       {outcome['new']}" in filled.cli("models", "list").out


def test_a_better_model_replaces_one_that_only_recites_its_own_tweets(filled, right, labels_file):
    first = train(filled, labels_file(right), "--force")
    # The team has its own idea of the subject, and the other labels stay as the first model learnt them.
    theirs = {id: (*labels[:3], "panne" if labels[0] else "autre", labels[4]) for id, labels in right.items()}
    second = train(filled, labels_file(theirs))
    before, after = second["current_figures"], second["new_figures"]
    assert before["sentiment_kappa"] == first["new_figures"]["sentiment_kappa"] < 0.9
    assert after["type_probleme_accuracy"] > before["type_probleme_accuracy"] + 0.3
    assert (second["verdict"], in_use(filled)) == ("not_worse", second["new"])


def test_labels_that_slid_off_their_ids_change_nothing(filled, right, labels_file):
    before, labels = in_use(filled), list(right.values())
    slid = dict(zip(right, labels[70:] + labels[:70], strict=True))
    assert "little better than chance" in filled.cli("train", labels_file(slid)).out
    assert (in_use(filled), given_labels.from_files(filled.home.journal)) == (before, {})


def test_a_bad_file_changes_nothing(filled, right, labels_file):
    assert (
        "line 152: sentiment is 'triste'"
        in filled.cli("train", labels_file(right | {"7": (1, "question", "triste", "autre", 0)}), code=2).err
    )
    assert not filled.home.models.exists()
    assert not given_labels.from_files(filled.home.journal)


def test_files_add_up_until_they_are_replaced_and_a_review_outranks_them(filled, known, labels_file):
    journal, outage = filled.home.journal, dict(zip(LABELS, OUTAGE, strict=True))
    given_labels.keep_file(journal, {"1000": outage}, replace=False)
    given_labels.keep_file(journal, {"1001": outage}, replace=False)
    assert list(given_labels.from_files(journal)) == ["1000", "1001"]
    reviews.add(journal, "1003", known["1003"].labels, reviewer="a")
    outcome = filled.cli("train", labels_file({1002: (*OUTAGE[:4], -9), 1003: OUTAGE}), "--replace")
    assert "as the checker would correct them (1 tweet, first 1002)" in outcome.err
    assert "1 from labels files, 1 reviewed, 0 labelled by an LLM, 148 unlabelled" in outcome.out
    assert list(given_labels.from_files(journal)) == ["1002", "1003"]


def test_an_llms_labels_are_learnt_on_request_and_only_standing_human_decisions_always(filled, known, right):
    assert "No tweet has five labels from an LLM" in filled.cli("train", "--from-llm", code=2).err
    filled.load(labeller=ScriptedLabeller(lambda q: ("?",) * 5 if q.id == "1009" else right[q.id]), relabel=True)
    journal, labels = filled.home.journal, known["1000"].labels
    for tweet, decision, source in [
        ("1000", labels, "human"),
        ("1001", labels, "debate"),
        ("1002", labels, "human"),
        ("1002", None, "human"),
    ]:
        reviews.add(journal, tweet, decision, reviewer="a", source=source)
    outcome = train(filled, "--from-llm")
    assert outcome["sources"] == {"reviews": 1, "files": 0, "llm": 148, "unlabelled": 1}
    assert len(ModelStore(filled.home.models).trained_on(outcome["new"])) == 149
