import pytest

from freemind_dagster.domain.labels import GRAVITY, Gravity
from freemind_dagster.domain.rules import Rule
from freemind_dagster.rules import checker, clauses, symbolic, verification
from tests.support.homes import invoke


@pytest.fixture(scope="module")
def behaviours():
    return verification.observe()


def failures(proofs):
    return {proof.claim: proof.example for proof in proofs if not proof.holds}


@pytest.mark.slow
def test_verify_proves_every_claim(behaviours, monkeypatch):
    assert len(behaviours) == 3 * 4 * 11 * 7 * 23 * 8
    monkeypatch.setattr(verification, "observe", lambda: behaviours)
    code, out, _ = invoke("rules", "verify", "--witnesses")
    assert code == 0
    assert "FAILED" not in out
    for rule in Rule:
        assert f"proved  {rule.name} can fire\n        for example: utile = " in out
        assert f"proved  The checker agrees with the clauses on {rule.name}\n" in out
    assert out.endswith("claims are proved, over 170,016 combinations.\n")


@pytest.mark.slow
def test_verify_fails_when_a_rule_of_the_checker_is_broken(monkeypatch):
    monkeypatch.setattr(checker, "HAPPY", ("legerement_positif", "positif"))
    code, out, err = invoke("rules", "verify")
    assert code == 1
    counter_example = out.partition("FAILED  The checker agrees with the clauses on HAPPY_OUTAGE_QUESTION\n")[2]
    assert "categorie = question, sentiment = tres_positif, type_probleme = panne" in counter_example.splitlines()[0]
    assert "proved  The checker agrees with the clauses on PROBLEM_WITHOUT_TYPE" in out
    assert "claims fail" in err


@pytest.mark.slow
def test_one_wrong_combination_among_all_is_found(behaviours):
    altered = list(behaviours)
    altered[-1] = altered[-1]._replace(labels=(None, None, None, None, 3))
    assert failures(verification.prove_agreement(altered)) == {
        "The checker agrees with the clauses on score_gravite": "utile = invalide, categorie = invalide, sentiment = "
        "invalide, type_probleme = invalide, score_gravite = sans_reponse; no incident in the context"
    }


def test_a_rule_that_can_never_fire_is_found(monkeypatch):
    monkeypatch.setattr(clauses, "HAPPY", ())
    assert list(failures(verification.prove_rules())) == ["HAPPY_OUTAGE_QUESTION can fire"]


def test_rules_that_contradict_each_other_are_found(monkeypatch):
    monkeypatch.setattr(clauses, "UNTYPED", ("panne",))
    failed = failures(verification.prove_rules())
    assert "The 24 clauses are satisfiable with incident_wording and incident_retweet" in failed
    assert "The 24 clauses are satisfiable with incident_retweet" not in failed


def test_a_correction_that_breaks_an_invariant_is_found(monkeypatch):
    monkeypatch.setattr(symbolic, "GRAVITY", GRAVITY | {"negatif": Gravity(5, 3, 8)})
    assert "sentiment = negatif" in failures(verification.prove_rules())["Corrected labels meet GRAVITY_RANGE.negatif"]


def test_the_list_names_every_rule_in_french_or_as_a_formula():
    assert all(rule.name in invoke("rules", "list").out for rule in Rule)
    assert "¬(utile = false ∧ categorie ≠ retour_client)" in invoke("rules", "list", "--formulas").out
