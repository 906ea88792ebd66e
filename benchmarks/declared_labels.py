"""Quality and cost of the declared labels. Run: python -m benchmarks.declared_labels FOLDER

FOLDER holds free_tweet_export.csv and dev_reasons.csv. Every figure is on half B of the labelled tweets.
"""

import random
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from freemind_dagster.agents.local_batches import Weights, label_batch
from freemind_dagster.classifier import metrics
from freemind_dagster.classifier.declared import corpus
from freemind_dagster.classifier.declared.store import shipped_file
from freemind_dagster.classifier.declared.training import train
from freemind_dagster.classifier.store import SHIPPED_FILE
from freemind_dagster.domain.declarations import SHIPPED, Declaration, DeclaredValue
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage import labels_toml
from tests.support import real_tweets

RARE = ("technicien", "securite", "raccordement")
DRAWS = 3


def scores(truth: Sequence[str], given: Sequence[str]) -> tuple[float, float]:
    codes = np.unique([*truth, *given], return_inverse=True)[1].reshape(2, -1)
    return metrics.accuracy(*codes), metrics.macro_f1(*codes)


def batch_of(rows: Sequence[Mapping[str, str]]) -> pa.RecordBatch:
    return pa.record_batch({name: [row[name] for row in rows] for name in ("full_text", "ctx_before")})


def out_of_the_box(rows: Sequence[Mapping[str, str]], weights: Weights) -> None:
    answers = label_batch(weights, batch_of(rows), ["utile"]).to_pylist()
    for label in labels_toml.shipped():
        truth = [row[label.name] for row in rows]
        given = [one[label.name] if one["utile"] else label.default for one in answers]
        judged = [(one[label.confidence], one[label.name] == right) for one, right in zip(answers, truth, strict=True)]
        error = metrics.calibration_error(*map(np.array, zip(*judged, strict=True)))
        print("{}: accuracy {:.3f}, macro-F1 {:.3f}".format(label.name, *scores(truth, given)), end="")
        print(f", calibration error {error:.3f}")


def from_examples(
    title: str, label: Declaration, source: str, value_of: Callable[[str], str], rows: Sequence[Mapping[str, str]]
) -> None:
    """As a team's own label, whose examples are drawn among the invented tweets that were written with a value."""
    written = [one for one in corpus.lessons(source) if one.weight >= 1 and not one.question.ctx_before]
    truth = [value_of(row[source]) for row in rows]
    print(
        title,
        "| always the commonest {:.2f} / {:.2f}".format(*scores(truth, [max(truth, key=truth.count)] * len(rows))),
    )
    for count in (5, 20, 100):
        results = []
        for seed in range(DRAWS):
            drawn = random.Random(seed).sample(written, len(written))
            values = tuple(
                replace(
                    value,
                    examples=tuple(one.question.full_text for one in drawn if value_of(one.value) == value.name)[
                        :count
                    ],
                )
                for value in label.values
            )
            weights = Weights(declared=(("own", train(replace(label, name="own", values=values)).to_bytes()),))
            results.append(scores(truth, label_batch(weights, batch_of(rows), ())["own"].to_pylist()))
        print("  {} a value: {:.2f} / {:.2f}".format(count, *np.mean(results, axis=0)))


def cost(rows: Sequence[Mapping[str, str]], weights: Weights) -> None:
    seconds: dict[Weights, list[float]] = {Weights(weights.five): [], weights: []}
    for _ in range(5):
        for chosen, taken in seconds.items():
            started = time.process_time()
            label_batch(chosen, batch_of(rows), LABELS)
            taken.append(time.process_time() - started)
    alone, both = map(min, seconds.values())
    print(f"With service and motif, labelling takes {both / alone:.2f} times the CPU time of the five labels alone")


def main(folder: Path) -> None:
    rows = real_tweets.reasons_of_half_b(folder)
    weights = Weights(SHIPPED_FILE.read_bytes(), tuple((name, shipped_file(name).read_bytes()) for name in SHIPPED))
    print(f"Out of the box, on {len(rows)} tweets")
    out_of_the_box(rows, weights)
    cost(list(rows) * 6, weights)
    useful = [row for row in rows if row["utile"] == "true"]
    print(f"From examples alone, on the {len(useful)} useful ones: accuracy / macro-F1, mean of {DRAWS} draws")
    service, motif = labels_toml.shipped()
    values = (*(value for value in motif.values if value.name in RARE), DeclaredValue("autre", "tout autre sujet"))
    rare = replace(motif, default="autre", values=values)
    from_examples("Three rare subjects, or none", rare, "motif", lambda one: one if one in RARE else "autre", useful)
    from_examples("service", service, "service", str, useful)
    from_examples("motif", motif, "motif", str, useful)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
