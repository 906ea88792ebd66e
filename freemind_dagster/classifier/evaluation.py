"""A model's figures on labelled examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from freemind_dagster.classifier import metrics
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.model import Model, Prediction
from freemind_dagster.domain.labels import FIRST_LABELS, VALUES, Label


@dataclass(frozen=True)
class Evaluation:
    tweets: int
    figures: dict[str, float]
    """`metrics.figures` of the final labels: the not-useful form applied, the score in its sentiment's range."""
    calibration: dict[Label, float]
    """The expected calibration error of each agent's own answers."""


def score(examples: Sequence[Example], predictions: Mapping[Label, Prediction]) -> Evaluation:
    truth = metrics.encode(example.labels.model_dump() for example in examples)
    final = metrics.with_not_useful_form({label: prediction.codes for label, prediction in predictions.items()})
    calibration = {
        label: metrics.calibration_error(prediction.confidences, metrics.stands(label, prediction.codes, truth[label]))
        for label, prediction in predictions.items()
    }
    return Evaluation(len(examples), metrics.figures(truth, final), calibration)


def evaluate(model: Model, examples: Sequence[Example]) -> Evaluation:
    """Label one or more examples as a run does, A5 last, and score the result."""
    first = model.predict([example.question for example in examples], FIRST_LABELS)
    informed = [
        replace(example.question, known={label: VALUES[label][first[label].codes[row]] for label in FIRST_LABELS})
        for row, example in enumerate(examples)
    ]
    return score(examples, first | model.predict(informed, ["score_gravite"]))
