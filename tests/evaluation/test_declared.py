import random

import pytest

from freemind_dagster.classifier.declared import corpus
from freemind_dagster.classifier.declared.store import Learner
from freemind_dagster.domain.declarations import Declaration, DeclaredValue
from freemind_dagster.domain.errors import InputError
from freemind_dagster.evaluation import declared_training
from freemind_dagster.ingest.labels_file import read_labels
from freemind_dagster.storage import labels_toml

FIVE = "utile,categorie,sentiment,type_probleme,score_gravite", "true,probleme,negatif,panne,5"
SCREEN = Declaration("ecran", "?", "mobile", (DeclaredValue("tv", "la télé"), DeclaredValue("mobile", "le téléphone")))


def read(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    return read_labels(tmp_path / "labels.csv", ["1", "2"], labels_toml.shipped())


def test_a_row_may_have_the_five_labels_a_declared_one_or_both(tmp_path):
    found = read(tmp_path, f"id,{FIVE[0]},Motif\n1,{FIVE[1]},Panne prolongée\n2,,,,,,avis\n")
    assert (list(found.labels), found.declared) == (["1"], {"1": {"motif": "panne_prolongee"}, "2": {"motif": "avis"}})


def test_a_files_own_column_named_like_a_shipped_label_is_passed_over(tmp_path):
    found = read(tmp_path, f"id,{FIVE[0]},service\n1,{FIVE[1]},comptabilité\n")
    assert (list(found.labels), found.declared, "passed over" in found.warnings[0]) == (["1"], {}, True)


def test_values_are_cross_validated_and_refused_when_they_belong_to_other_tweets(monkeypatch):
    lessons = corpus.lessons("service")
    taught = [
        one._replace(author=one.question.id, weight=1)
        for value in SCREEN.names
        for one in [one for one in lessons if one.value == value][:110]
    ]

    def learnt(lessons):
        monkeypatch.setattr(declared_training, "learners", lambda *_: {"ecran": Learner(SCREEN, lessons, None, print)})
        return declared_training.rehearse(None, None, (SCREEN,), {}, print, force=False)[0]["ecran"]

    assert 0.8 < learnt(taught).accuracy < 1
    values = random.Random(1).sample([one.value for one in taught], len(taught))
    with pytest.raises(InputError, match="little better than chance"):
        learnt([one._replace(value=value) for one, value in zip(taught, values, strict=True)])
