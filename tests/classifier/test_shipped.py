import re

import numpy as np
import pytest

from freemind_dagster.classifier.evaluation import evaluate
from freemind_dagster.classifier.examples import CORPUS_WEIGHTS
from freemind_dagster.classifier.training import train
from freemind_dagster.domain.bundle import DATA
from freemind_dagster.domain.labels import LABELS, VALUES
from freemind_dagster.domain.text import decode
from tests.support import real_tweets

STALE = "The shipped weights are stale. Run: python -m freemind_dagster.classifier.rebuild"


@pytest.mark.slow
def test_the_shipped_weights_are_what_the_corpus_gives(shipped, invented):
    rebuilt = train().model
    assert np.array_equal(rebuilt.vocabulary.buckets, shipped.vocabulary.buckets), STALE
    assert np.abs(rebuilt.weights - shipped.weights).mean() < 1e-4, STALE
    sample = [row.question for row in invented[::10]]
    fresh, old = rebuilt.predict(sample, LABELS), shipped.predict(sample, LABELS)
    for label in LABELS:  # rounding alone, which differs between processors, moves a head by up to 0.03
        assert np.abs(fresh[label].probabilities - old[label].probabilities).sum(axis=1).mean() < 0.06, STALE


def test_every_corpus_file_is_learnt():
    assert {path.name for path in DATA.glob("training_*.csv")} == set(CORPUS_WEIGHTS)


def test_the_data_folder_describes_each_of_its_files():
    files = {path.relative_to(DATA).as_posix() for path in DATA.rglob("*.*")} - {"README.md"}
    assert set(re.findall(r"^\| `(.+?)` \|", (DATA / "README.md").read_text(encoding="utf-8"), re.MULTILINE)) == files


def runs_of_eight_words(text):
    words = re.findall(r"\w+", re.sub(r"https?://\S+|@\w+", " ", decode(text).lower()))
    return {tuple(words[start : start + 8]) for start in range(len(words) - 7)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["training_timeline.csv", "training_lifelike.csv", "training_varied.csv", "reasons_corpus.csv", "check_tweets.csv"],
)
def test_no_added_row_shares_eight_words_with_a_real_tweet(real_data, name):
    real = set().union(*(runs_of_eight_words(q.full_text) for q, _ in real_tweets.questions(real_data).values()))
    rows = real_tweets.read_rows(DATA / name)
    texts = [row[column] for row in rows for column in ("full_text", "ctx_before")]
    assert len(real) > 10_000
    assert [text for text in texts if runs_of_eight_words(text) & real] == []


@pytest.mark.slow
def test_the_shipped_model_keeps_its_quality_on_real_tweets(shipped, real_data):
    figures = evaluate(shipped, real_tweets.development(real_data)).figures
    assert figures.pop("score_gravite_mean_error") <= 1.0
    floors = {
        "utile_macro_f1": 0.85,
        "categorie_accuracy": 0.88,
        "categorie_macro_f1": 0.76,
        "type_probleme_accuracy": 0.80,
        "type_probleme_macro_f1": 0.69,
        "sentiment_kappa": 0.74,
    }
    assert {name: value for name, value in figures.items() if not value >= floors[name]} == {}


@pytest.mark.slow
def test_the_real_outage_notices_are_useful(shipped, real_data):
    announced = [q for q, author in real_tweets.questions(real_data).values() if author.lower() == "free_1337"]
    notices = [q for q in announced if re.search("incident|interruption|incendie", q.full_text.lower())]
    assert len(notices) == 7
    predictions = shipped.predict(notices, ["utile", "categorie", "type_probleme"])
    given = {label: {VALUES[label][code] for code in each.codes} for label, each in predictions.items()}
    assert given == {"utile": {True}, "categorie": {"probleme"}, "type_probleme": {"panne"}}
