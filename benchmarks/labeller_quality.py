"""Quality and speed of the built-in labeller. Run: python -m benchmarks.labeller_quality FOLDER

FOLDER holds free_tweet_export.csv and dev_labels.csv. Every figure is on half B of the labelled tweets.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

from freemind_dagster.agents.local_batches import Weights, label_batch
from freemind_dagster.classifier.evaluation import Evaluation, evaluate, score
from freemind_dagster.classifier.model import Prediction
from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.classifier.training import train
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.settings import Settings
from tests.support import real_tweets


def show(title: str, evaluation: Evaluation) -> None:
    print(f"{title} ({evaluation.tweets} tweets)")
    print("  " + ", ".join(f"{name} {value:.3f}" for name, value in evaluation.figures.items()))
    print("  calibration error: " + ", ".join(f"{name} {value:.3f}" for name, value in evaluation.calibration.items()))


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
    half_b = [example for example, chosen in zip(examples, in_b, strict=True) if chosen]
    accounts = Settings().accounts
    customers = [
        question
        for question, author in real_tweets.questions(folder).values()
        if author.lower() not in accounts.operator | accounts.incident
    ]
    with TemporaryDirectory() as empty:
        shipped = ModelStore(Path(empty)).current()
        show("Out of the box", evaluate(shipped.load(), half_b))
        speed(shipped.content(), customers * 10)

    half_a = [example for example, chosen in zip(examples, in_b, strict=True) if not chosen]
    show(f"Trained on the {len(half_a)} tweets of half A", evaluate(train(half_a).model, half_b))

    for title, unlabelled in (("Cross-validated by author", []), ("The same, with unlabelled tweets", customers)):
        started = time.process_time()
        held_out = train(examples, unlabelled).held_out
        seconds = time.process_time() - started
        of_b = {label: Prediction(*(array[in_b] for array in prediction)) for label, prediction in held_out.items()}
        show(f"{title}, trained in {seconds:.0f} CPU seconds", score(half_b, of_b))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
