"""Quality and speed of the built-in labeller. Run: python -m benchmarks.labeller_quality FOLDER

FOLDER holds free_tweet_export.csv and dev_labels.csv. Every figure is on half B of the labelled tweets.
"""

import sys
import time
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

from freemind_dagster.agents.local_batches import Weights, label_batch
from freemind_dagster.classifier import heads, metrics
from freemind_dagster.classifier.evaluation import score
from freemind_dagster.classifier.examples import Example
from freemind_dagster.classifier.model import Model, Prediction
from freemind_dagster.classifier.store import SHIPPED_FILE
from freemind_dagster.classifier.training import train
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import LABELS, VALUES, Label
from freemind_dagster.settings import Settings
from tests.support import behaviour, real_tweets


def figures_of(examples: Sequence[Example], predictions: Mapping[Label, Prediction]) -> dict[str, float]:
    truth = metrics.encode(example.labels.model_dump() for example in examples)
    final = metrics.with_not_useful_form({label: prediction.codes for label, prediction in predictions.items()})
    grave, found = (codes["score_gravite"] >= VALUES["score_gravite"].index(7) for codes in (truth, final))
    right = [truth[label] == final[label] for label in ("utile", "categorie", "type_probleme")]
    return metrics.figures(truth, final) | {
        "grave_recall": found[grave].mean(),
        "grave_precision": grave[found].mean(),
        "three_right": np.all(right, axis=0).mean(),
    }


def show(title: str, examples: Sequence[Example], predictions: Mapping[Label, Prediction]) -> None:
    print(f"{title} ({len(examples)} tweets)")
    calibration = score(examples, predictions).calibration
    for heading, figures in (("", figures_of(examples, predictions)), ("calibration error: ", calibration)):
        print(f"  {heading}" + ", ".join(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


def speed(weights: bytes, questions: list[Question]) -> None:
    texts = [question.full_text for question in questions]
    batch = pa.record_batch({"full_text": texts, "ctx_before": [question.ctx_before for question in questions]})
    started = time.process_time()
    label_batch(Weights(weights), batch, LABELS)
    ours = time.process_time() - started

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit(texts[:3000])
    started = time.process_time()
    vectorizer.transform(texts)
    ratio = (time.process_time() - started) / ours
    print(f"Five labels: {len(questions) / ours:,.0f} tweets a CPU second, {ratio:.1f} times TF-IDF's features alone")


def main(folder: Path) -> None:
    examples = real_tweets.development(folder)
    in_b = np.array([real_tweets.in_half_b(example) for example in examples])
    half_a, half_b = list(compress(examples, ~in_b)), list(compress(examples, in_b))
    accounts = Settings().accounts
    customers = [
        question
        for question, author in real_tweets.questions(folder).values()
        if author.lower() not in accounts.operator | accounts.incident
    ]

    def test(title: str, model: Model) -> None:
        show(title, half_b, heads.predict(model.heads, model.cues([example.question for example in half_b])))

    speed(SHIPPED_FILE.read_bytes(), customers * 10)
    shipped = Model.from_bytes(SHIPPED_FILE.read_bytes())
    test("Out of the box", shipped)
    for name, kind in behaviour.KINDS.items():
        print(f"  {name}: {len(kind['tweets']) - len(behaviour.misses(shipped, name))} of {len(kind['tweets'])}")

    test(f"Trained on the {len(half_a)} tweets of half A", train(half_a).model)

    started = time.process_time()
    held_out = train(examples).held_out
    seconds = time.process_time() - started
    of_b = {label: Prediction(*(array[in_b] for array in prediction)) for label, prediction in held_out.items()}
    show(f"Cross-validated by author, in {seconds:.0f} CPU seconds", half_b, of_b)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
