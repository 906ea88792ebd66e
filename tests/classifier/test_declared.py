from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.agents.local_batches import panel
from freemind_dagster.classifier.declared import corpus
from freemind_dagster.classifier.declared.corpus import Lesson
from freemind_dagster.classifier.declared.model import DeclaredModel
from freemind_dagster.classifier.declared.store import ENOUGH, Learner, shipped_file
from freemind_dagster.classifier.features import extract
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.declarations import SHIPPED, Declaration, DeclaredValue
from freemind_dagster.storage import labels_toml
from tests.support import real_tweets

SERVICE, MOTIF = labels_toml.shipped()
MODELS = tuple((name, shipped_file(name).read_bytes()) for name in SHIPPED)


def guess(models, name, questions):
    values, codes, confidences = panel(models).guess(extract(questions))[name]
    return [values[code] for code in codes], confidences.tolist()


@pytest.mark.parametrize("label", [SERVICE, MOTIF], ids=SHIPPED)
def test_the_shipped_model_and_the_corpus_have_the_declared_values(label):
    answers = tuple(value.name for value in label.answers)
    assert DeclaredModel.from_bytes(dict(MODELS)[label.name]).values == answers
    assert {lesson.value for lesson in corpus.lessons(label.name)} == set(answers)


@given(st.lists(st.text(max_size=40) | st.just("plus de fibre"), min_size=1, max_size=4))
def test_an_answer_depends_on_no_other_tweet(texts):
    questions = [Question("", text) for text in texts]
    values, confidences = guess(MODELS, "motif", questions)
    assert guess(MODELS, "motif", questions[-1:]) == (values[-1:], confidences[-1:])
    assert all(0 < one <= 1 for one in confidences)


def test_an_answer_depends_on_no_other_label():
    questions = [Question("", "ma télé se fige"), Question("", "pareil", "plus de mails sur Zimbra")]
    assert guess(MODELS[:1], "service", questions) == guess(MODELS, "service", questions)


@pytest.mark.parametrize(("name", "floor"), [("service", 0.83), ("motif", 0.63)])
def test_real_tweets_are_labelled_well(real_data, name, floor):
    rows = [row for row in real_tweets.reasons_of_half_b(real_data) if row["utile"] == "true"]
    values, _ = guess(MODELS, name, [Question("", row["full_text"], row["ctx_before"]) for row in rows])
    assert np.mean([value == row[name] for value, row in zip(values, rows, strict=True)]) > floor


@pytest.mark.parametrize("handle", ["@free", "@Freebox", "@freemobile", "@Free_1337"])
def test_the_account_that_is_called_on_names_no_service(handle):
    texts = ["gros souci à Nevers, rien ne fonctionne", "plus de wifi à la maison", "plus de 4G sur mon portable"]
    questions = [Question("", f"{handle} {text}") for text in texts]
    assert guess(MODELS, "service", questions)[0] == ["inconnu", "internet", "mobile"]


def test_a_value_added_to_a_shipped_label_is_learnt_beside_the_others():
    examples = (
        "mon alarme Qiara sonne toute seule",
        "le détecteur de l'alarme est hors ligne",
        "sirène d'alarme muette",
    )
    label = replace(SERVICE, values=(*SERVICE.values, DeclaredValue("alarme", "l'alarme de la maison", examples)))
    learner = Learner(label, (), None, print)
    texts = ["@free le détecteur de mon alarme sonne", "@free plus de fibre ce matin"]
    assert guess((("service", learner.content),), "service", [Question("", one) for one in texts])[0] == [
        "alarme",
        "internet",
    ]
    assert learner.warning.startswith("service has too few examples to be trusted: alarme has 3.")


def test_a_model_is_kept_made_again_if_damaged_and_replaced_when_taught(tmp_path):
    label = Declaration("pro", "?", "non", (DeclaredValue("oui", "son commerce"), DeclaredValue("non", "sa maison")))
    said = []
    first = Learner(label, (), tmp_path, said.append).content
    assert (Learner(label, (), tmp_path, said.append).content, len(said)) == (first, 1)
    (file,) = tmp_path.iterdir()
    file.write_bytes(first[:-40])
    assert (Learner(label, (), tmp_path, said.append).content, len(said)) == (first, 2)
    taught = [Lesson(Question("", f"texte {n}"), value) for n in range(ENOUGH) for value in ("oui", "non")]
    learner = Learner(label, taught, tmp_path, said.append)
    assert (learner.content != first, learner.warning, file.exists()) == (True, None, False)
