"""Train a model on the corpus and a user's examples, and cross-validate it by author in the same pass."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from freemind_dagster.classifier import calibration, cues
from freemind_dagster.classifier.evaluation import Evaluation, score
from freemind_dagster.classifier.examples import Example, corpus
from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, extract
from freemind_dagster.classifier.metrics import encode
from freemind_dagster.classifier.model import Model, Prediction
from freemind_dagster.classifier.vocabulary import Vocabulary
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Label

FOLDS = 5
MAX_UNLABELLED = 3000

# What a user's example is worth in rows of the corpus. The heads have few weights, and must fit real tweets' odds.
_WORTH_FOR_CUES = 6.0
_WORTH_FOR_HEADS = 16.0
# However large the corpus grows, the heads take it for no more than this many examples, or it would drown them.
_MOST_FOR_THE_CORPUS = 1200.0
# These families fit invented tweets better than real ones. Saved models fix their shares, so training holds them back.
_TRUST = {"letters": 0.65, "signs": 0.7}


@dataclass(frozen=True)
class Training:
    model: Model
    tweet_ids: frozenset[str]
    """The user's tweets whose labels the model learnt."""
    held_out: dict[Label, Prediction]
    """For each of the user's examples, in order, the answers of a model trained without that author. Or empty."""
    cross_validated: Evaluation | None
    """The figures of `held_out`. None without examples."""


def train(
    examples: Sequence[Example] = (), unlabelled: Sequence[Question] = (), invented: Sequence[Example] | None = None
) -> Training:
    """Learn from `invented` (by default the corpus), `examples`, and a sample of `unlabelled` tweets."""
    for example in examples:
        if not 0 < example.weight < float("inf"):
            raise InputError(f"Tweet {example.question.id} has the weight {example.weight}. Give it one above 0.")
    rows = [*(corpus() if invented is None else invented), *examples]
    own = np.arange(len(rows)) >= len(rows) - len(examples)
    truth = encode(row.labels.model_dump() for row in rows)
    weights = np.array([row.weight for row in rows])
    folds = np.array([_digest(row.author) % FOLDS for row in rows])

    tweet_ids = frozenset(example.question.id for example in examples)
    others = sorted((q for q in unlabelled if q.id not in tweet_ids), key=lambda question: _digest(question.id))
    features = extract([*(row.question for row in rows), *others[:MAX_UNLABELLED]])
    vocabulary = Vocabulary.of(features)
    weighted = vocabulary.weigh(features)
    trust = np.array([_TRUST.get(name, 1) for name in FAMILIES])[vocabulary.buckets >> FAMILY_BITS]
    weighted.data *= trust[weighted.indices]
    text, extra = weighted[: len(rows)], weighted[len(rows) :]

    answers, cue_weights = cues.targets(truth), weights * np.where(own, _WORTH_FOR_CUES, 1)
    unseen_cues = np.zeros(answers.shape)
    for fold in np.unique(folds):
        out = folds == fold
        fitted = cues.fit(text[~out], answers[~out], cue_weights[~out], extra)
        unseen_cues[out] = text[out] @ fitted[:-1] + fitted[-1]

    # Squared, the corpus's weights make its most lifelike rows set the odds.
    worth = max(_WORTH_FOR_HEADS, (weights[~own] ** 2).sum() / _MOST_FOR_THE_CORPUS)
    head_weights = np.where(own, weights, weights**2 / worth)
    # The order of a threaded sum moves the point at which the solver stops, and the model with it.
    with threadpool_limits(limits=1):
        calibrated, held_out = calibration.fit_heads(unseen_cues, truth, head_weights, own, folds)
    model = Model(vocabulary, cues.fit(text, answers, cue_weights, extra) * np.append(trust, 1)[:, None], calibrated)
    # Through its file form, so that it answers exactly as it will once saved.
    saved = Model.from_bytes(model.to_bytes())
    return Training(saved, tweet_ids, held_out, score(examples, held_out) if examples else None)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])
