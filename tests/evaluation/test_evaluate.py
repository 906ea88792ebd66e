import json
import re

import pytest
from sklearn import metrics

from freemind_dagster.domain.labels import LABELS, VALUES, Labels
from freemind_dagster.storage.journal import reviews
from tests.debate import stage
from tests.support.exports import THREAD, tweet
from tests.support.labellers import OUTAGE, ScriptedLabeller
from tests.support.model_server import ScriptedServer

pytestmark = pytest.mark.slow

BILL = (True, "question", "neutre", "facturation", 0)


def report(home, file, *options):
    return json.loads(home.cli("evaluate", file, "--json", *options).out)


def test_the_figures_are_scikit_learns(filled, known, labels_file):
    stored = filled.tweets()
    # Every third tweet takes its neighbour's labels, so that there are errors of all kinds.
    reference = {id: known[str(int(id) + (int(id) % 3 == 0))].labels.model_dump() for id in stored}
    found = report(filled, labels_file({id: labels.values() for id, labels in reference.items()}))
    pairs = {name: [[side[id][name] for id in stored] for side in (reference, stored)] for name in LABELS}
    expected = {
        **{
            f"{n}_macro_f1": metrics.f1_score(*pairs[n], average="macro")
            for n in ("utile", "categorie", "type_probleme")
        },
        **{f"{n}_accuracy": metrics.accuracy_score(*pairs[n]) for n in ("categorie", "type_probleme")},
        "sentiment_kappa": metrics.cohen_kappa_score(
            *pairs["sentiment"], labels=VALUES["sentiment"], weights="quadratic"
        ),
        "score_gravite_mean_error": metrics.mean_absolute_error(*pairs["score_gravite"]),
    }
    assert found["figures"] == pytest.approx(expected)
    assert all(low < expected[name] < high for name, (low, high) in found["intervals"].items())
    low, high = found["intervals"]["categorie_accuracy"]
    assert 0.08 < high - low < 0.2  # about 4 standard errors of a share of 150

    result, values = found["labels"]["type_probleme"], VALUES["type_probleme"]
    assert result["confusion"] == metrics.confusion_matrix(*pairs["type_probleme"], labels=values).tolist()
    scores = metrics.precision_recall_fscore_support(*pairs["type_probleme"], labels=values)
    for name, column in zip(("precision", "recall", "f1", "reference"), scores, strict=True):
        assert [row[name] for row in result["classes"]] == pytest.approx(column.tolist())
    assert all(int(mistake["id"]) % 3 == 0 for mistake in found["worst_errors"])
    assert (found["tweets"], len(found["worst_errors"]), found["warnings"]) == (150, 10, [])


def test_only_the_machines_labels_of_customers_tweets_are_scored(home, labels_file):
    home.load([*THREAD, tweet(105, "Incident en cours", by="Free_1337")], labeller=ScriptedLabeller())
    reviews.add(home.home.journal, "103", Labels(**dict(zip(LABELS, BILL, strict=True))), reviewer="a")
    home.load(labeller=ScriptedLabeller())
    assert home.tweets()["103"]["categorie"] == "question"
    found = report(home, labels_file({101: OUTAGE, 102: BILL, 103: BILL, 105: BILL, 999: BILL}))
    assert (found["tweets"], found["figures"]["categorie_accuracy"]) == (2, 0.5)
    assert found["labels"]["categorie"]["calibration"] == [{"tweets": 2, "confidence": 0.9, "accuracy": 0.5}]
    assert found["labels"]["categorie"]["calibration_error"] == pytest.approx(0.4)
    assert re.search("doesn't hold.*line 6.*not by customers.*: 2.*a person decided.*: 1", " ".join(found["warnings"]))
    assert "customer's" in home.cli("evaluate", labels_file({102: BILL}), code=2).err


def test_a_hostile_tweet_and_an_invalid_answer_show_as_text(home, labels_file, tmp_path):
    hostile = "<script>alert(1)</script> \x1b[2J"
    home.load([tweet(1, hostile)], labeller=ScriptedLabeller(lambda question: (True, "?", "?", "panne", 5)))
    file, page = labels_file({1: OUTAGE}), tmp_path / "report.html"
    outcome = home.cli("evaluate", file, "--html", page)
    assert "categorie invalid, not probleme" in outcome.out
    assert "\\x1b[2J" in outcome.out
    assert "invalid answer" in outcome.err
    assert "<script" not in page.read_text()
    assert "&lt;script&gt;" in page.read_text()
    assert page.read_text().count('src="data:image/png;base64,') == 5
    figures = report(home, file)["figures"]
    assert (figures["categorie_accuracy"], figures["sentiment_kappa"]) == (0, None)
    assert "ends in .html" in home.cli("evaluate", file, "--html", file, code=2).err


def test_there_is_nothing_to_score_or_learn_before_a_run(home, labels_file):
    for command in ("evaluate", "train"):
        assert "freemind run FILE" in home.cli(command, labels_file({1: OUTAGE}), code=2).err
    assert not home.root.exists()


def test_strategies_are_compared_on_the_same_tweets_with_their_cost(home, labels_file):
    home.load(stage.ROWS, labeller=ScriptedLabeller())
    file = labels_file(dict.fromkeys([101, 102, 103, 106], stage.BILL.values()))
    with ScriptedServer(stage.Experts(stage.split(), verdict=lambda turn: stage.says(stage.MILD_BILL))) as server:
        options = ("--strategies", "--limit=1", "--debate-rounds=2", *server.flags())
        found = report(home, file, *options)
        assert re.search(r"requests +1 +3 +\d+", home.cli("evaluate", file, *options).out)
    assert {
        name: (
            result["figures"]["type_probleme_accuracy"],
            result["figures"]["score_gravite_mean_error"],
            result["requests"],
        )
        for name, result in found.items()
    } == {"single": (0, 0, 1), "vote": (1, 0, 3), "debate": (1, 1, len(server.calls))}
    assert "--limit goes with --strategies" in home.cli("evaluate", file, "--limit=1", code=2).err
