import random
from dataclasses import replace

import numpy as np
import pytest

from freemind_dagster.classifier.evaluation import evaluate
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.training import train
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import VALUES, Labels


def problem(text, kind, author, weight=1.0):
    labels = Labels(utile=True, categorie="probleme", sentiment="negatif", type_probleme=kind, score_gravite=5)
    return Example(Question(f"{author} {text}", text), labels, author, weight)


def chance_of(model, text, kind):
    prediction = model.predict([Question("1", text)], ["type_probleme"])["type_probleme"]
    return prediction.probabilities[0, VALUES["type_probleme"].index(kind)]


def jargon(weight=1.0):
    return [
        problem(f"@free encore {word} {ending}", kind, f"{word} {ending}", weight)
        for word, kind in (("zorglub", "facturation"), ("kwyjibo", "resiliation"))
        for ending in ("ce matin", "hier", "chez moi", "svp", "bravo", "pourquoi", "ici", "voilà")
    ]


@pytest.mark.slow
def test_a_users_own_words_are_learnt(small_corpus):
    examples = jargon()
    training = train(examples, invented=small_corpus)
    assert chance_of(training.model, "@free zorglub", "facturation") > 0.5
    assert chance_of(training.model, "@free kwyjibo", "resiliation") > 0.5
    assert training.tweet_ids == {example.question.id for example in examples}
    assert training.cross_validated.tweets == 16
    assert training.cross_validated.figures["type_probleme_accuracy"] > 0.8


@pytest.mark.slow
def test_cross_validation_never_sees_the_author_that_it_scores(small_corpus):
    """Each author repeats a word of their own under a random label: only a leak could predict it."""
    dice, examples = random.Random(0), []
    for _ in range(40):
        word, kind = "".join(dice.choices("bcdfghjklmnpqrstvwxz", k=9)), dice.choice(["facturation", "resiliation"])
        examples += [problem(f"@free {word} {number}", kind, word) for number in range(4)]
    training = train(examples, invented=small_corpus)
    assert training.cross_validated.figures["type_probleme_accuracy"] < 0.7
    # Right half of the time, and it knows.
    assert training.held_out["type_probleme"].confidences.mean() < 0.7


def test_the_heavier_of_two_contrary_labels_wins(small_corpus):
    text = "@free zorglub kwyjibo"
    examples = [problem(text, "facturation", "ana", 5), problem(text, "resiliation", "bob", 0.2)]
    model = train(examples, invented=small_corpus).model
    assert chance_of(model, text, "facturation") > 2 * chance_of(model, text, "resiliation")


@pytest.mark.slow
def test_unlabelled_tweets_teach_the_words_that_they_keep_company_with(small_corpus):
    bills = [row.question for row in small_corpus if row.labels.type_probleme == "facturation"]
    unlabelled = [
        replace(question, id=f"u{question.id}", full_text=f"{question.full_text} zorglub") for question in bills
    ]
    without, taught = (train(unlabelled=extra, invented=small_corpus).model for extra in ([], unlabelled))
    assert chance_of(taught, "@free zorglub", "facturation") > chance_of(without, "@free zorglub", "facturation")


def test_the_same_inputs_give_the_same_weights(invented, small_models):
    training = train(invented=invented[::40])
    assert training.model.to_bytes() == small_models[0].to_bytes()
    assert training.cross_validated is None


def test_one_example_is_enough(small_corpus):
    training = train(jargon()[:1], invented=small_corpus)
    assert training.cross_validated.tweets == 1
    assert np.isfinite(list(training.cross_validated.calibration.values())).all()


@pytest.mark.parametrize("weight", [0, -1, float("nan"), float("inf")])
def test_a_senseless_weight_names_its_tweet(weight):
    with pytest.raises(InputError, match="ana panne"):
        train([problem("panne", "panne", "ana", weight)])


def test_evaluation_counts_the_labels_that_differ(shipped):
    text = "@free plus de connexion internet depuis hier, box en panne"
    evaluation = evaluate(shipped, [problem(text, kind, "ana") for kind in ("panne", "panne", "panne", "autre")])
    assert evaluation.figures["type_probleme_accuracy"] == 0.75
    assert evaluation.calibration["type_probleme"] == pytest.approx(abs(chance_of(shipped, text, "panne") - 0.75))
