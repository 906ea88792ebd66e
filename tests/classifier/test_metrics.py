import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as reference

from freemind_dagster.classifier import metrics
from freemind_dagster.domain.labels import LABELS

pairs = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=40)


def rows(*values):
    return metrics.encode(dict(zip(LABELS, row, strict=True)) for row in values)


@given(pairs)
def test_the_figures_match_scikit_learn(both):
    truth, predicted = np.array(both).T
    assume(len({*truth, *predicted}) > 1)
    scale = list(range(10))
    assert metrics.accuracy(truth, predicted) == pytest.approx(reference.accuracy_score(truth, predicted))
    assert metrics.macro_f1(truth, predicted) == pytest.approx(reference.f1_score(truth, predicted, average="macro"))
    assert metrics.mean_error(truth, predicted) == pytest.approx(reference.mean_absolute_error(truth, predicted))
    kappa = reference.cohen_kappa_score(truth, predicted, labels=scale, weights="quadratic")
    assert metrics.quadratic_kappa(truth, predicted, 10) == pytest.approx(kappa, abs=1e-9)
    assert (metrics.confusion(truth, predicted, 10) == reference.confusion_matrix(truth, predicted, labels=scale)).all()


def test_a_missing_answer_is_wrong_but_has_no_distance():
    truth = rows((True, "probleme", "negatif", "panne", 5), (True, "question", "neutre", "autre", 0))
    predicted = rows((True, "probleme", "negatif", "panne", 7), (True, None, "neutre", "autre", None))
    figures = metrics.figures(truth, predicted)
    assert figures["categorie_accuracy"] == figures["categorie_macro_f1"] == 0.5
    assert figures["score_gravite_mean_error"] == 2
    assert figures["sentiment_kappa"] == 1


def test_no_tweets_give_no_figures():
    assert np.isnan(list(metrics.figures(rows(), rows()).values())).all()


def test_the_not_useful_form_keeps_the_sentiment_and_the_useful_tweets():
    useful = (True, "probleme", "negatif", "panne", 5)
    final = metrics.with_not_useful_form(rows(useful, (False, *useful[1:])))
    np.testing.assert_equal(final, rows(useful, (False, "retour_client", "negatif", "autre", 0)))


def test_calibration_errors_of_different_bins_do_not_cancel():
    confidences = np.array([1.0, 0.9, 0.25, 0.25])
    right = np.array([True, False, True, False])
    assert metrics.calibration_error(confidences, right) == pytest.approx((0.9 + 0.5) / 4)
