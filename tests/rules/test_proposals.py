import json
import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from freemind_dagster.domain.labels import LABELS, NOT_USEFUL_FORM, VALUES, Labels
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import label_set
from freemind_dagster.rules.logician import gate
from freemind_dagster.rules.proposal import propose

label_sets = st.fixed_dictionaries({label: st.sampled_from(VALUES[label]) for label in LABELS})
contexts = st.builds(Facts, st.booleans(), st.booleans(), st.booleans())
weights = st.fixed_dictionaries(
    {label: st.lists(st.integers(1, 99), min_size=len(VALUES[label]), max_size=len(VALUES[label])) for label in LABELS}
)


def five(*values):
    return dict(zip(LABELS, values, strict=True))


UNTYPED = five(True, "probleme", "mecontent", "autre", 4)
OFF_RANGE = five(True, "probleme", "mecontent", "autre", 8)


@cache
def allowed_sets():
    """By the Python checker alone: those that it leaves unchanged, with a warning or without."""
    sets = (five(*values) for values in product(*VALUES.values()))
    return [labels for labels in sets if check(labels, Facts()).labels == labels]


def test_answers_that_break_nothing_stand_at_once():
    answers = five(True, "probleme", "negatif", "panne", 5)
    inquiry = propose(None, Facts(), answers)
    assert [(turn.labels, turn.broken, turn.changes) for turn in inquiry.turns] == [(answers, [], [])]
    assert inquiry.standing == Labels(**answers)


@pytest.mark.parametrize("facts", [Facts(), Facts(incident_author=True), Facts(incident_wording=True)])
def test_a_warning_never_trades_a_sure_answer_for_an_unlikely_one(facts):
    inquiry = propose({"type_probleme": {"autre": 0.96, "panne": 0.02}}, facts, UNTYPED)
    assert (len(inquiry.turns), inquiry.standing) == (1, Labels(**UNTYPED))
    assert "PROBLEM_WITHOUT_TYPE" in [clause.name for clause in inquiry.ruling.warnings]


def test_a_close_call_that_an_agent_settled_is_not_undone():
    likely = {"utile": {True: 0.4, False: 0.6}, "sentiment": {"mecontent": 0.3, "negatif": 0.45}}
    assert propose(likely, Facts(), UNTYPED).standing == Labels(**UNTYPED)


def test_a_sentiment_gives_way_to_one_that_is_twice_as_likely():
    standing = propose({"sentiment": {"mecontent": 0.2, "negatif": 0.45}}, Facts(), UNTYPED).standing
    assert standing == Labels(**UNTYPED | {"sentiment": "negatif"})


def test_the_subject_that_the_checker_corrected_stands_when_the_agent_found_it_possible():
    inquiry = propose({"type_probleme": {"autre": 0.7, "panne": 0.2}}, Facts(incident_wording=True), UNTYPED)
    assert inquiry.standing.type_probleme == "panne"


def test_without_probabilities_the_subject_that_the_checker_corrected_stands():
    [turn] = propose(None, Facts(incident_wording=True), UNTYPED).turns
    assert (turn.labels, turn.changes) == (UNTYPED | {"type_probleme": "panne"}, ["type_probleme"])


def test_a_blocking_clause_refutes_and_the_next_likeliest_set_stands():
    probabilities = {
        "utile": '{"true": 0.99, "false": 0.01}',
        "categorie": '{"probleme": 0.9, "question": 0.1}',
        "sentiment": {"mecontent": 0.8},
        "type_probleme": '{"autre": 0.5, "information": 0.3, "facturation": 0.2}',
        "score_gravite": '{"8": 0.5, "6": 0.3}',
    }
    refuted, standing = propose(probabilities, Facts(), OFF_RANGE).turns
    assert [clause.name for clause in refuted.broken] == ["GRAVITY_RANGE.mecontent"]
    assert refuted.probability == pytest.approx(0.99 * 0.9 * 0.8 * 0.5 * 0.5)
    outside = (*range(-10, 2), *range(7, 11))
    assert refuted.eliminated == [{"utile": (True,), "sentiment": ("mecontent",), "score_gravite": outside}]
    assert (standing.labels["score_gravite"], standing.changes) == (6, ["score_gravite"])


@pytest.mark.slow
@settings(max_examples=15)
@given(weights, st.builds(Facts, st.just(False), st.booleans(), st.booleans()), label_sets)
def test_the_proposal_is_the_likeliest_allowed_set_when_each_answer_has_its_margin(weights, facts, answers):
    favoured = answers if answers["utile"] else answers | NOT_USEFUL_FORM
    probabilities = {
        label: {
            value: weight / sum(weights[label]) for value, weight in zip(VALUES[label], weights[label], strict=True)
        }
        for label in LABELS
    }

    def probability(labels):
        margins = ((2 if name == "sentiment" else 20) for name in LABELS if labels[name] == favoured[name])
        return math.prod(probabilities[name][labels[name]] for name in LABELS) * math.prod(margins)

    inquiry = propose({label: json.dumps(each) for label, each in probabilities.items()}, facts, answers)
    assert label_set(inquiry.standing) in allowed_sets()
    assert probability(label_set(inquiry.standing)) == pytest.approx(max(map(probability, allowed_sets())))
    suggested = [round(math.log(probability(turn.labels)), 5) for turn in inquiry.turns]
    assert suggested == sorted(suggested, reverse=True)


@settings(max_examples=15)
@given(st.builds(Facts, st.just(False), st.booleans(), st.booleans()), label_sets)
@pytest.mark.slow
def test_without_probabilities_the_fewest_changes_come_first(facts, answers):
    inquiry = propose({}, facts, answers)
    changes = [len(turn.changes) for turn in inquiry.turns]
    assert changes == sorted(changes)
    assert changes[-1] == min(sum(each[label] != answers[label] for label in LABELS) for each in allowed_sets())
    for at, turn in enumerate(inquiry.turns):
        for combination in turn.eliminated:
            spared = [*allowed_sets(), *(later.labels for later in inquiry.turns[at + 1 :])]
            assert not any(all(each[label] in values for label, values in combination.items()) for each in spared)


def test_a_refutation_names_the_broken_blocking_clauses_and_no_other():
    first = propose(None, Facts(incident_retweet=True), five(True, "question", "outrage_critique", "autre", 0)).turns[0]
    assert [(clause.name, clause.french) for clause in first.broken] == [
        ("OUTRAGE_TOO_MILD", "Avec le sentiment outrage_critique, la gravité est d'au moins 7."),
    ]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (five(True, "probleme", "negatif", "panne", 9), five(True, "probleme", "negatif", "panne", 7)),
        (five(True, "probleme", "colere", "panne", 5), five(True, "probleme", "negatif", "panne", 5)),
        (five(True, "probleme", "negatif", "panne", None), five(True, "probleme", "negatif", "panne", 5)),
        (five(False, "retour_client", "negatif", "autre", None), five(False, "retour_client", "negatif", "autre", 0)),
        (
            five(True, InvalidOutput(error="cut"), "negatif", "panne", True),
            five(True, "probleme", "negatif", "panne", 5),
        ),
    ],
)
def test_the_nearest_value_replaces_a_wrong_or_missing_answer(answers, expected):
    assert propose(None, Facts(), answers).standing == Labels(**expected)


def test_nothing_stands_once_the_turns_are_spent():
    inquiry = propose(None, Facts(), OFF_RANGE, most_turns=1)
    assert (len(inquiry.turns), inquiry.standing, inquiry.ruling) == (1, None, None)


def test_threads_may_ask_at_once():
    with ThreadPoolExecutor(4) as pool:
        inquiries = list(pool.map(lambda _: propose(None, Facts(), UNTYPED), range(8)))
    assert inquiries == [propose(None, Facts(), UNTYPED)] * 8


@pytest.mark.slow
@given(label_sets, contexts)
def test_the_gate_accepts_exactly_what_a_person_may_decide(labels, facts):
    ruling = gate(labels, facts)
    try:
        Labels(**labels)
    except ValidationError:
        assert not ruling.accepted
        assert ruling.reasons
    else:
        assert ruling.accepted
        fired = check(labels, facts).trace.rules_fired
        assert bool(ruling.warnings) == bool(set(fired) - {"NOT_USEFUL"})


def test_the_gate_asks_about_each_label_and_gives_its_reason():
    ruling = gate(five(True, "probleme", "positif", "panne", 5), Facts())
    assert {query.label: query.satisfied for query in ruling.queries} == five(False, True, False, True, False)
    assert ruling.reasons == ["GRAVITY_RANGE : Avec le sentiment positif, la gravité va de -6 à -2."]
    assert ruling.counts == "24 clauses, 5 requêtes"


@pytest.mark.parametrize("wrong", [{"utile": 1}, {"score_gravite": True}, {"sentiment": "colere"}, {"categorie": None}])
def test_the_gate_refuses_a_value_outside_the_taxonomy(wrong):
    ruling = gate(five(True, "probleme", "legerement_negatif", "panne", 1) | wrong, Facts())
    assert not ruling.accepted
    assert ruling.broken[0].name == f"INVALID_OUTPUT.{next(iter(wrong))}"


def test_a_verdict_that_was_not_really_checked_is_not_accepted():
    ruling = gate(UNTYPED, Facts())
    assert ruling.model_copy(update={"clauses": ruling.clauses[:10]}).accepted
    for skimped in (
        {"clauses": ruling.clauses[:9]},
        {"queries": ruling.queries[:4]},
        {"queries": ruling.queries[:1] * 5},
    ):
        assert not ruling.model_copy(update=skimped).accepted
        assert ruling.model_copy(update=skimped).reasons == ["Il faut au moins 10 clauses et 5 requêtes."]
