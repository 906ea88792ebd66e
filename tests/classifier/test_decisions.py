import json
from pathlib import Path

import numpy as np
import pytest

from freemind_dagster.agents.prompting.examples import Examples
from freemind_dagster.classifier.model import Model, decide, with_known
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import FIRST_LABELS, VALUES

FIXTURES = Path(__file__).parent / "fixtures"


def answer(label, odds, **known):
    """The value and the confidence that come of these odds."""
    cues = np.zeros((1, 1))
    inputs = with_known(cues, [known]) if label == "score_gravite" else cues
    head = np.zeros((inputs.shape[1] + 1, len(VALUES[label])))
    head[-1] = np.log([odds.get(value, 1e-12) for value in VALUES[label]])
    prediction = decide(label, head, cues, [known])
    return VALUES[label][prediction.codes[0]], pytest.approx(prediction.confidences[0])


def test_a_step_on_a_scale_is_no_error():
    assert answer("sentiment", {"tres_negatif": 0.2, "negatif": 0.4, "mecontent": 0.3, "neutre": 0.1}) == (
        "negatif",
        0.9,
    )
    assert answer("score_gravite", {2: 0.2, 3: 0.1, 4: 0.4, 5: 0.3}) == (4, 0.8)


def test_the_next_subject_is_an_error():
    assert answer("type_probleme", {"panne": 0.8, "facturation": 0.2}) == ("panne", 0.8)


@pytest.mark.parametrize(("praise", "expected"), [(0.4, "positif"), (0.2, "negatif")])
def test_thanks_are_praise_or_irony_and_never_halfway(praise, expected):
    odds = {"negatif": 0.9 - praise - 0.15, "mecontent": 0.15, "neutre": 0.1, "positif": praise}
    assert answer("sentiment", odds)[0] == expected


def test_a_close_call_goes_to_the_end_of_a_scale():
    assert (
        answer("sentiment", {"outrage_critique": 0.45, "tres_negatif": 0.3, "negatif": 0.25})[0] == "outrage_critique"
    )
    assert answer("score_gravite", {5: 0.25, 6: 0.3, 7: 0.45})[0] == 7


@pytest.mark.parametrize(("chance", "expected"), [(0.4, True), (0.3, False)])
def test_a_tweet_is_set_aside_only_when_it_is_clearly_not_useful(chance, expected):
    assert answer("utile", {True: chance, False: 1 - chance})[0] is expected


def test_a_model_trained_by_the_first_release_gives_the_odds_that_it_gave():
    """Commit 5fe62c8 wrote both files."""
    model = Model.from_bytes((FIXTURES / "released.npz").read_bytes())
    rows = [json.loads(line) for line in (FIXTURES / "released.jsonl").read_text(encoding="utf-8").splitlines()]
    predictions = model.predict([Question("", row["full_text"], row["ctx_before"]) for row in rows], FIRST_LABELS)
    for label, prediction in predictions.items():
        assert prediction.probabilities == pytest.approx(np.array([row[label] for row in rows]), abs=1e-4)


def test_an_llm_is_shown_the_examples_that_the_first_release_chose(invented):
    """Other examples would make other prompts, and the answers would be paid for again. Commit 5fe62c8 chose these."""
    examples = Examples(invented[:290], 3)
    chosen = [[invented.index(near) + 1 for near in examples.nearest(row.question)] for row in invented[290:300]]
    assert chosen[:5] == [[150, 277, 284], [68, 145, 157], [102, 113, 3], [204, 129, 109], [24, 221, 243]]
    assert chosen[5:] == [[194, 198, 115], [47, 141, 89], [268, 97, 257], [213, 125, 167], [143, 75, 133]]
