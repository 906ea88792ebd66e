"""Who gets labelled, and whose labels are kept."""

import json

import pytest

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS, OPERATOR_REPLY, Labels
from freemind_dagster.domain.rules import flagged
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.warehouse.steps import labels
from tests.support.exports import THREAD, tweet
from tests.support.labellers import OUTAGE, ScriptedLabeller
from tests.support.paths import SAMPLE

PRAISE = (True, "retour_client", "positif", "autre", -4)
LATE_REPLY = [tweet(105, "pareil", "2024-03-09 10:00", "client_d", in_reply_to=103)]


def labels_of(row):
    return tuple(row[label] for label in LABELS)


@pytest.mark.slow
def test_only_an_operators_replies_skip_the_models_whatever_the_handles_case(home):
    labeller = ScriptedLabeller()
    rows = [tweet(1, by="FREEBOX", in_reply_to=9), tweet(2, by="Freebox"), tweet(3, by="Free_1337", in_reply_to=9)]
    home.load(rows, labeller=labeller)
    reply = home.tweets()["1"]
    assert {label: reply[label] for label in LABELS} == OPERATOR_REPLY
    assert (reply["label_source"], reply["checker_status"]) == ("rule", "ok")
    assert labeller.asked_ids() == ["2", "3"]


@pytest.mark.slow
def test_changing_the_operator_accounts_moves_tweets_between_rule_and_model(home):
    home.load([tweet(1, by="Freebox", in_reply_to=9), tweet(2, by="Autre", in_reply_to=9)])
    home.load(operator_accounts="@autre")
    assert {id: row["label_source"] for id, row in home.tweets().items()} == {"1": "model", "2": "rule"}


@pytest.mark.slow
def test_a5_is_shown_the_first_four_answers(home):
    seen = []
    home.load([tweet(1)], labeller=ScriptedLabeller(lambda question: seen.append(question.known) or OUTAGE))
    assert seen == [{}, dict(zip(LABELS[:4], OUTAGE, strict=False))]


@pytest.mark.slow
def test_the_same_labeller_is_asked_again_only_where_the_context_changed(home):
    home.load(THREAD, labeller=ScriptedLabeller())
    again = ScriptedLabeller(lambda question: PRAISE)
    home.load([*THREAD, *LATE_REPLY], labeller=again)
    assert again.asked_ids() == ["103", "105"]
    assert [labels_of(home.tweets()[id]) for id in ("101", "103")] == [OUTAGE, PRAISE]


@pytest.mark.slow
def test_another_labeller_replaces_labels_only_when_relabelling(home):
    home.load(THREAD, labeller=ScriptedLabeller())
    other = ScriptedLabeller(lambda question: PRAISE, name="other")
    home.load(LATE_REPLY, labeller=other)
    assert other.asked_ids() == ["105"]
    assert home.tweets()["103"]["ctx_after"] == "pareil"
    with home.home.warehouse.read() as db:
        assert labels.left_alone(db, "other") == (3, 1)
    home.load(labeller=other, relabel=True)
    assert home.rows("SELECT DISTINCT sentiment, llm_model FROM tweets_enriched WHERE label_source = 'model'") == [
        {"sentiment": "positif", "llm_model": "other"}
    ]


@pytest.mark.slow
def test_an_invalid_answer_fails_its_tweet_and_relabelling_retries_it_alone(home):
    angry = (True, "probleme", "colere", "panne", 5)
    run = home.load(THREAD, labeller=ScriptedLabeller(lambda question: angry if question.id == "101" else OUTAGE))
    row = home.tweets()["101"]
    assert (row["sentiment"], row["checker_status"], row["confidence"]) == (None, "fail", None)
    assert json.loads(row["a2a_trace"])["invalid"]["A3"]["raw"] == "colere"
    assert run.record("").coverage == pytest.approx(14 / 15)
    retry = ScriptedLabeller()
    home.load(labeller=retry, relabel=True)
    assert retry.asked == [("101", ("sentiment",)), ("101", ("score_gravite",))]
    assert home.tweets()["101"]["checker_status"] == "ok"


@pytest.mark.slow
def test_answers_received_before_a_failure_are_not_asked_again(home):
    def dies_on_the_last(question):
        if question.id == "104":
            raise FreeMindError("the server is down")
        return OUTAGE

    with pytest.raises(FreeMindError, match="down"):
        home.load(THREAD, labeller=ScriptedLabeller(dies_on_the_last))
    assert not home.home.published.exists()
    again = ScriptedLabeller()
    home.load(labeller=again)
    assert [tweet for tweet, asked in again.asked if "utile" in asked] == ["104"]
    assert [row["status"] for row in home.rows("FROM runs ORDER BY started_at")] == ["unpublished", "published"]


@pytest.mark.slow
def test_a_decision_outlives_relabelling_and_can_be_taken_back(home):
    home.load(THREAD, labeller=ScriptedLabeller())
    reviews.add(home.home.journal, "103", Labels(**dict(zip(LABELS, PRAISE, strict=True))), reviewer="test")
    home.add()
    assert home.changed_days() == ["2024-03-05"]
    home.load(labeller=ScriptedLabeller(name="other"), relabel=True)
    row = home.tweets()["103"]
    assert (labels_of(row), row["label_source"]) == (PRAISE, "human")
    assert json.loads(row["a2a_trace"])["review"]["machine_labels"] == dict(zip(LABELS, OUTAGE, strict=True))
    reviews.add(home.home.journal, "103", None, reviewer="test")
    home.load(labeller=ScriptedLabeller(name="other"))
    assert (labels_of(home.tweets()["103"]), home.tweets()["103"]["label_source"]) == (OUTAGE, "model")


def fired(home):
    return {row["rule"] for row in home.rows("SELECT unnest(rules_fired) AS rule FROM checked_labels")}


def test_the_sample_raises_every_warning_that_the_built_in_labeller_can(sample_home):
    # It always gives a category, and a score inside the sentiment's range.
    assert fired(sample_home) >= set(flagged("warn")) - {"MISSING_CATEGORY", "OUTRAGE_TOO_MILD"}


@pytest.mark.slow
def test_the_sample_has_a_case_for_too_many_warnings(home):
    home.load(SAMPLE, labeller=ScriptedLabeller(lambda question: (True, "question", "outrage_critique", "autre", 0)))
    assert {"OUTRAGE_TOO_MILD", "TOO_MANY_WARNINGS"} <= fired(home)
