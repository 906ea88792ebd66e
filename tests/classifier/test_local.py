import subprocess
import sys
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.domain.answers import Question, chance_of_standing
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, LABELS, VALUES, in_domain

LABELLER = LocalLabeller.load(Path(__file__).parent / "no-such-folder")
OUTAGE = "@Freebox plus de connexion depuis mardi à Morlaix, ça devient long"

words = st.sampled_from(["@free", "panne", "merci", "!!!", "\\n", "&amp;", "https://t.co/x", "😡", "´", "\ufe0f", ","])
texts = st.one_of(st.text(max_size=60), st.lists(words, max_size=12).map(" ".join))
knowns = st.fixed_dictionaries({label: st.sampled_from([*VALUES[label], None]) for label in FIRST_LABELS})
questions = st.builds(Question, st.just("1"), texts, st.none() | texts, known=knowns)


def ask(question, labels=FIRST_LABELS):
    [(_, answers)] = LABELLER.answer([question], labels)
    return answers


def gravity(text, **known):
    return ask(Question("1", text, known=known), ["score_gravite"])["score_gravite"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OUTAGE, (True, "probleme", "panne")),
        ("@free vous m'avez prélevé 30€ de trop sur ma facture de juin", (True, "probleme", "facturation")),
        ("@Freebox bonjour, comment résilier ma box ?", (True, "question", "resiliation")),
        ("Free présente ses résultats annuels https://t.co/abc via @journal", (False, "retour_client", "autre")),
    ],
)
def test_plain_tweets_get_their_labels(text, expected):
    answers = ask(Question("1", text))
    assert (answers["utile"].value, answers["categorie"].value, answers["type_probleme"].value) == expected


@given(questions)
@example(Question("1", "\ud83d é" + "a" * 100_000 + " b" * 10_000, ""))
def test_any_text_gets_valid_answers_with_probabilities(question):
    answers = ask(question, LABELS)
    assert tuple(answers) == LABELS
    for label, answer in answers.items():
        assert in_domain(label, answer.value)
        assert answer.model == LABELLER.model
        assert tuple(answer.probabilities) == VALUES[label]
        assert sum(answer.probabilities.values()) == pytest.approx(1)
        assert answer.confidence == pytest.approx(
            chance_of_standing(label, answer.value, answer.probabilities), abs=1e-5
        )


@given(st.lists(questions, min_size=2, max_size=4))
def test_an_answer_never_depends_on_its_batch(batch):
    assert list(LABELLER.answer(batch, LABELS)) == [(question, ask(question, LABELS)) for question in batch]


def test_a_large_batch_gives_the_same_answers_in_reverse(invented):
    batch = [row.question for row in invented[-2500:]]
    assert list(LABELLER.answer(batch, LABELS)) == list(LABELLER.answer(batch[::-1], LABELS))[::-1]


@given(texts, knowns)
def test_the_score_obeys_the_answers_before_it(text, known):
    score = gravity(text, **known).value
    if known["utile"] is False:
        assert score == 0
    elif known["sentiment"]:
        assert GRAVITY[known["sentiment"]].clamp(score) == score


def test_the_score_is_the_same_whether_or_not_the_first_agents_read_the_tweet(tmp_path):
    batch = [Question("1", "@free ici aussi", parent) for parent in (None, OUTAGE)] + [Question("1", OUTAGE)]
    expected = list(LocalLabeller.load(tmp_path).answer(batch, ["score_gravite"]))
    assert len({answers["score_gravite"].confidence for _, answers in expected}) == 3
    for read in (batch[::-1], batch[:1]):
        labeller = LocalLabeller.load(tmp_path)
        list(labeller.answer(read, FIRST_LABELS))
        assert list(labeller.answer(batch, ["score_gravite"])) == expected


def test_harm_raises_the_score_for_the_same_sentiment():
    known = {"utile": True, "categorie": "probleme", "sentiment": "negatif", "type_probleme": "panne"}
    grave = "@free 5 semaines sans internet, je perds des clients et ma mère âgée est isolée"
    assert gravity(grave, **known).value > gravity("@free la box rame ce soir, super", **known).value


def test_the_parent_helps_to_read_a_reply():
    reply = Question("1", "@lea @free ici aussi")
    outage, leak = (
        ask(replace(reply, ctx_before=parent))["type_probleme"].probabilities["panne"]
        for parent in ("Panne de connexion sur Lyon, vous aussi ?", "Mes données ont fuité, j'ai reçu le mail")
    )
    assert outage > leak


def test_handles_links_accents_and_escapes_change_nothing():
    one = Question("1", "@lea @free réseau coupé &amp; télé HS\\nhttps://t.co/aaa")
    other = Question("2", "@marc_75 @free reseau coupe & tele HS\nhttps://t.co/bbb")
    assert ask(one) == ask(other)


def test_questions_are_read_lazily():
    endless = (Question(str(number), OUTAGE) for number in count())
    assert [question.id for question, _ in islice(LABELLER.answer(endless, ["utile"]), 2)] == ["0", "1"]


def test_no_questions_give_no_answers():
    assert list(LABELLER.answer([], LABELS)) == []


@pytest.mark.slow
def test_naming_the_model_loads_no_numpy_and_answering_no_scikit_learn(tmp_path):
    script = """
import pathlib, sys
from freemind_dagster.agents.local import LocalLabeller, Question
labeller = LocalLabeller.load(pathlib.Path(sys.argv[1]))
print(labeller.name, "numpy" in sys.modules)
print(len(list(labeller.answer([Question("1", "panne")], ["utile"]))), "sklearn" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [LABELLER.name, "False", "1", "False"]
