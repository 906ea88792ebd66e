"""The built-in labeller's learning curve. Run: python -m benchmarks.labeller_curve FOLDER PICTURE.png

FOLDER holds free_tweet_export.csv and dev_labels.csv. Every figure is on half B of the labelled tweets.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.labeller_quality import figures_of, show
from freemind_dagster.classifier import heads
from freemind_dagster.classifier.examples import corpus
from freemind_dagster.classifier.model import Model
from freemind_dagster.classifier.store import SHIPPED_FILE
from freemind_dagster.classifier.training import train
from tests.support import real_tweets

PLOTTED = {
    "categorie_accuracy": "categorie, accuracy",
    "type_probleme_accuracy": "type_probleme, accuracy",
    "sentiment_kappa": "sentiment, kappa",
    "three_right": "utile, categorie and type_probleme all right",
}


def main(folder: Path, picture: Path) -> None:
    half_b = [example for example in real_tweets.development(folder) if real_tweets.in_half_b(example)]
    invented, curve = corpus(), {}
    for step in (16, 8, 4, 2, 1):
        rows = invented[::step]
        model = train(invented=rows).model if step > 1 else Model.from_bytes(SHIPPED_FILE.read_bytes())
        predictions = heads.predict(model.heads, model.cues([example.question for example in half_b]))
        show(f"From {len(rows):,} invented tweets", half_b, predictions)
        curve[len(rows)] = figures_of(half_b, predictions)

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, title in PLOTTED.items():
        axes.plot(list(curve), [figures[name] for figures in curve.values()], marker="o", label=title)
    axes.set(xscale="log", xlabel="invented tweets learnt", ylabel=f"on {len(half_b)} real tweets", ylim=(0.5, 0.95))
    axes.set_xticks(list(curve), [f"{size:,}" for size in curve])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
