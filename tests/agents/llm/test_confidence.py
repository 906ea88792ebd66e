import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.agents.prompting import confidence as module
from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.agents.prompting.terms import Term
from freemind_dagster.agents.requesting.record import Record
from freemind_dagster.domain.labels import LABELS, VALUES
from tests.support.model_server import Say, token


def belief(tokens, name, value):
    return module.belief(tokens, Term.of(name), value)


def answer(name, *value_tokens, opening='":'):
    return [token('{"'), token(name, 0.01), token(opening, 0.3), *value_tokens, token("}", 0.2)]


def test_tokens_that_the_grammar_forbids_are_left_out():
    tokens = answer("utile", token(" true", 0.3, {" false": 0.1, " oui": 0.5, ' "': 0.1}))
    assert belief(tokens, "utile", True) == (0.75, {True: 0.75, False: 0.25})


def test_values_that_share_their_first_token_are_told_apart_by_the_later_ones():
    tokens = answer(
        "sentiment",
        token(' "', 0.4, {" 1": 0.6}),
        token("tres", 0.6, {" neg": 0.1, "neg": 0.1, "Très": 0.2}),
        token("_", 0.5, {" ": 0.5}),
        token("neg", 0.6, {"pos": 0.3}),
        token("atif", 0.01, {"ative": 0.9}),
        token('"'),
    )
    assert belief(tokens, "sentiment", "tres_negatif") == (
        0.75,  # with `negatif`, which is one step away
        {"tres_negatif": 0.5, "tres_positif": 0.25, "negatif": 0.25},
    )


def test_a_score_of_one_is_told_from_ten():
    tokens = [token('{"score_gravite": '), token("1", 0.8, {"2": 0.2}), token("}", 0.75, {"0": 0.25})]
    assert belief(tokens, "score_gravite", 1) == (0.8, {1: 0.6, 10: 0.2, 2: 0.2})


def test_a_minus_sign_competes_with_the_space_before_a_digit():
    tokens = answer("score_gravite", token(" -", 0.6, {" ": 0.4}), token("4", 0.5, {"3": 0.5}))
    assert belief(tokens, "score_gravite", -4)[1][-4] == 0.3


def test_a_token_may_hold_the_end_of_the_key_and_the_value():
    tokens = [token('{"utile'), token('":false', 0.6, {'":true': 0.2, "s": 0.2}), token("}")]
    assert belief(tokens, "utile", False)[0] == 0.75


def test_a_token_that_only_the_grammar_wanted_is_no_certainty():
    forced = {"token": " true", "logprob": -20, "top_logprobs": token(" oui")["top_logprobs"]}
    assert belief(answer("utile", forced), "utile", True)[0] == 0.5


def test_without_alternatives_the_value_s_own_tokens_are_multiplied():
    tokens = answer("categorie", token(' "', 0.1), token("quest", 0.8), token("ion", 0.5), token('"', 0.1))
    bare = [{"token": each["token"], "logprob": each["logprob"]} for each in tokens]
    assert belief(bare, "categorie", "question") == (0.4, None)


@pytest.mark.parametrize(
    "tokens",
    [
        [],
        answer("utile", token(" false")),
        answer("autre", token(" true")),
        answer("utile", {"token": " true", "logprob": None}),
        answer("utile", {"token": " true", "logprob": math.nan}),
        ["true"],
    ],
)
def test_missing_or_odd_log_probabilities_give_no_confidence(tokens):
    assert belief(tokens, "utile", True) == (None, None)


@given(st.data())
def test_probabilities_add_up_however_the_answer_is_cut_into_tokens(data):
    name = data.draw(st.sampled_from(LABELS))
    value = data.draw(st.sampled_from(VALUES[name]))
    text, tokens = json.dumps({name: value}), []
    others = st.dictionaries(
        st.sampled_from(["n", "tres", " ", "-", "1", "0", "f", '"', "}", "p"]), st.floats(0.01, 1), max_size=4
    )
    while text:
        size = data.draw(st.integers(1, 6))
        tokens.append(token(text[:size], data.draw(st.floats(0.01, 1)), data.draw(others)))
        text = text[size:]
    confidence, probabilities = belief(tokens, name, value)
    slack = name in ("sentiment", "score_gravite")
    near = [each for each in probabilities if abs(VALUES[name].index(each) - VALUES[name].index(value)) <= slack]
    assert confidence == pytest.approx(sum(map(probabilities.get, near)), abs=1e-5)
    assert sum(probabilities.values()) == pytest.approx(1, abs=1e-4)
    assert set(probabilities) <= set(VALUES[name])


@pytest.mark.slow
def test_each_fused_label_gets_its_own_confidence_and_keeps_it_in_the_journal(serve, labeller, label, backend):
    tokens = [
        token('{"utile":'),
        token(" true", 0.9, {" false": 0.1}),
        token(', "categorie": "'),
        token("question", 0.6, {"pro": 0.4}),
        token('", "sentiment": "neutre", "type_probleme": "autre", "score_gravite": '),
        token("0", 0.7, {"2": 0.3}),
        token("}"),
    ]
    server = serve(lambda call: Say("".join(each["token"] for each in tokens), tokens=tokens))
    answers = label(labeller(server, backend, mode="fused", prompts=EARLIER), "a")["0"]
    assert answers["utile"].probabilities == {True: 0.9, False: 0.1}
    assert answers["categorie"].confidence == 0.6
    assert answers["score_gravite"].probabilities == {0: 0.7, 2: 0.3}
    assert label(labeller(server, backend, mode="fused", prompts=EARLIER), "a")["0"] == answers
    assert len(server.calls) == 1


def test_an_answer_stored_with_its_exact_probability_is_read_with_the_steps_around_it():
    stored = {"value": 5, "model": "m", "confidence": 0.4, "probabilities": [[4, 0.3], [5, 0.4], [7, 0.3]]}
    assert Record.from_json({"answers": {"score_gravite": stored}}).answers["score_gravite"].confidence == 0.7
