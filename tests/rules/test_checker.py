import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain.labels import LABELS, VALUES, Labels
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts, facts_of, has_incident_wording

ACCOUNTS = Accounts(operator=frozenset({"freebox"}), incident=frozenset({"free_1337"}))
RETWEET = {"retweeted_author": "Free_1337", "ref_authors": ["Free_1337"], "ref_texts": ["Nouveau firmware"]}
NOTICE = {"ref_authors": ["FREE_1337"], "ref_texts": ["Incident en cours"]}


def verdict(answers, **context):
    return check(dict(zip(LABELS, answers, strict=True)), facts_of(ACCOUNTS, **context))


@pytest.mark.parametrize(
    ("answers", "context", "changes", "status", "rules"),
    [
        ((True, "probleme", "negatif", "panne", 5), {}, {}, "ok", ""),
        ((True, "probleme", "negatif", "panne", 9), {}, {"score_gravite": 7}, "ok", "GRAVITY_RANGE"),
        ((True, "retour_client", "positif", "autre", 3), {}, {"score_gravite": -2}, "ok", "GRAVITY_RANGE"),
        (
            (False, "probleme", "tres_negatif", "panne", 8),
            {"ctx_before": "panne"},
            {"categorie": "retour_client", "type_probleme": "autre", "score_gravite": 0},
            "ok",
            "NOT_USEFUL",
        ),
        ((False, "retour_client", "outrage_critique", "autre", None), {}, {"score_gravite": 0}, "ok", "NOT_USEFUL"),
        (
            (False, "probleme", "neutre", "autre", 0),
            {"full_text": "RT @free_1337: bonjour"},
            {"categorie": "retour_client"},
            "warn",
            "NOT_USEFUL INCIDENT_RETWEET",
        ),
        (
            (True, "probleme", "outrage_critique", "facturation", 2),
            {},
            {"score_gravite": 7},
            "warn",
            "OUTRAGE_TOO_MILD",
        ),
        ((True, "probleme", "mecontent", "autre", 4), {}, {}, "warn", "PROBLEM_WITHOUT_TYPE"),
        (
            (True, "probleme", "mecontent", "autre", 4),
            {"ctx_before": "Pannes à Lyon"},
            {"type_probleme": "panne"},
            "warn",
            "CONTEXT_INCIDENT",
        ),
        ((True, "probleme", "mecontent", "autre", 4), NOTICE, {"type_probleme": "panne"}, "warn", "CONTEXT_INCIDENT"),
        (
            (True, "probleme", "mecontent", "facturation", 4),
            {"parent_author": "Free_1337"},
            {},
            "warn",
            "CONTEXT_INCIDENT",
        ),
        ((True, "question", "neutre", "information", 0), NOTICE, {}, "warn", "CONTEXT_INCIDENT"),
        ((True, "question", "neutre", "information", 0), {"ctx_before": "un panneau"}, {}, "ok", ""),
        ((True, "question", "positif", "panne", -4), {}, {}, "warn", "HAPPY_OUTAGE_QUESTION"),
        ((True, "question", "mixte", "panne", 0), {}, {}, "ok", ""),
        (
            (True, "question", "outrage_critique", "autre", 0),
            RETWEET,
            {"score_gravite": 7},
            "fail",
            "CONTEXT_INCIDENT INCIDENT_RETWEET OUTRAGE_TOO_MILD TOO_MANY_WARNINGS",
        ),
        ((True, "probleme", "colere", "panne", 5), {}, {"sentiment": None}, "fail", "INVALID_OUTPUT"),
        ((True, "probleme", "negatif", "panne", 11), {}, {"score_gravite": None}, "fail", "INVALID_OUTPUT"),
        ((True, "probleme", "negatif", "panne", None), {}, {}, "fail", "INVALID_OUTPUT"),
        (
            (1, "probleme", "negatif", "panne", True),
            {},
            {"utile": None, "score_gravite": None},
            "fail",
            "INVALID_OUTPUT",
        ),
        ((True, None, "negatif", "panne", 5), RETWEET, {}, "fail", "INVALID_OUTPUT MISSING_CATEGORY"),
        ((True, "probleme", "negatif", None, 5), NOTICE, {}, "fail", "INVALID_OUTPUT"),
    ],
)
def test_each_rule_corrects_and_flags_as_documented(answers, context, changes, status, rules):
    result = verdict(answers, **context)
    assert result.labels == dict(zip(LABELS, answers, strict=True)) | changes
    assert (result.status, result.trace.rules_fired) == (status, rules.split())


def test_the_trace_has_the_documented_shape():
    assert json.loads(verdict((True, "probleme", "negatif", "panne", 9)).trace.model_dump_json()) == {
        "inputs": {
            "A1": {"utile": True},
            "A2": {"categorie": "probleme"},
            "A3": {"sentiment": "negatif"},
            "A4": {"type_probleme": "panne"},
            "A5": {"score_gravite": 9},
        },
        "rules_fired": ["GRAVITY_RANGE"],
        "corrections": [{"rule": "GRAVITY_RANGE", "field": "score_gravite", "from": 9, "to": 7}],
        "proposals": [],
    }


def test_what_is_ambiguous_is_proposed_and_not_corrected():
    trace = verdict((True, "question", "neutre", "autre", 0), **RETWEET).trace
    assert [(change.field, change.after) for change in trace.proposals] == [
        ("type_probleme", "panne"),
        ("categorie", "probleme"),
    ]
    assert trace.corrections == []


def test_an_invalid_answer_keeps_its_raw_text_in_the_trace():
    broken = InvalidOutput(error="not JSON", raw="bof")
    assert verdict((True, "probleme", broken, "panne", 5)).trace.invalid == {"A3": broken}


def test_wording_in_a_customers_quoted_tweet_corrects_nothing():
    facts = facts_of(ACCOUNTS, ref_authors=["Free_1337", "client"], ref_texts=["Nouveau firmware", "quelle panne"])
    assert facts == Facts(incident_author=True)


@pytest.mark.parametrize(
    "text", ["PANNE", "des incidents.", "Lyon\\npanne", "rupture fibre", "Ruptures de fibres", "#panne"]
)
def test_incident_wording_is_found_in_a_decoded_copy(text):
    assert has_incident_wording(text)


@pytest.mark.parametrize("text", ["panneau", "dépanner", "incidentellement", "rupture de stock", "&#" + "9" * 5000])
def test_incident_wording_is_whole_words(text):
    assert not has_incident_wording(text)


ANSWERS = st.tuples(*(st.sampled_from(VALUES[label]) for label in LABELS))
FACTS = st.builds(Facts, st.booleans(), st.booleans(), st.booleans())


@given(ANSWERS, FACTS)
def test_valid_answers_always_end_inside_the_guide_and_need_no_second_correction(answers, facts):
    result = check(dict(zip(LABELS, answers, strict=True)), facts)
    assert Labels(**result.labels).sentiment == answers[2]
    assert check(result.labels, facts).trace.corrections == []
    assert result.trace.rules_fired == [rule.name for rule in Rule if rule.name in result.trace.rules_fired]


@given(ANSWERS, FACTS)
def test_the_traces_corrections_lead_from_the_answers_to_the_labels(answers, facts):
    labels = dict(zip(LABELS, answers, strict=True))
    result = check(labels, facts)
    for change in result.trace.corrections:
        assert labels[change.field] == change.before
        labels[change.field] = change.after
    assert labels == result.labels
