"""A real model's labels beside the built-in labeller's, on development tweets whose errors nobody studied.

python -m benchmarks.real_quality DATA HOME --base-url URL --model NAME [--mode fused] [--tweets 200]

DATA holds free_tweet_export.csv and dev_labels.csv. HOME keeps the answers, so a second run asks for none again.
"""

import argparse
import hashlib
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import row, run, table
from freemind_dagster.agents.cascade import bound, student
from freemind_dagster.agents.cascade.policy import Policy, guesses
from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.evaluation import contest
from freemind_dagster.pipeline import texts
from freemind_dagster.pipeline.model_check import USUAL_BLEND
from freemind_dagster.rules.checker import check
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables, samples
from tests.support import oracle, real_tweets

BUILT_IN = "built-in"
_FOLDS, _LEARNING, _RUN = 10, 60, 3000


def cascaded(home, questions, facts, answers, target):
    """What a fused cascade with one step would publish, and the share of these tweets that it would ask about.

    So few tweets can't hold a sample too. Each tenth is taken for a part of a long run, whose sample is the others.
    """
    readings = student.read(ModelStore(home.models).current().load(), questions)
    given = [{label: one.value for label, one in answers[question.id].items()} for question in questions]
    published, asked = list(given), len(given)
    for fold in np.array_split(np.arange(len(given)), _FOLDS):
        others = np.setdiff1d(np.arange(len(given)), fold)
        parts = bound.Sizes(_LEARNING, len(others) - _LEARNING - 1, 1, _RUN - len(others))
        sample = readings[others], [given[place] for place in others]
        policy = Policy.choose(parts, target, others, *sample, fused=True, steps=1)
        for place in fold:
            guessed = guesses(policy.student, readings[place], {}, LABELS, fused=True, steps=1)
            if all(guess.doubt < policy.thresholds[label] for label, guess in guessed.items()):
                published[place], asked = {label: guess.value for label, guess in guessed.items()}, asked - 1
    checked = [check(five, facts[question.id]).labels for question, five in zip(questions, published, strict=True)]
    return checked, asked / len(given)


def main(data, folder, modes, count, **server):
    home, settings = Home(folder), Settings(home=folder, **server)
    if not home.exists():
        run(folder, data / "free_tweet_export.csv")
    unstudied = filter(real_tweets.in_half_b, real_tweets.development(data))
    examples = sorted(unstudied, key=lambda one: hashlib.sha256(one.question.id.encode()).digest())[:count]
    with current_tables.read(home) as db:
        rows = samples.with_machine_labels(db, [one.question.id for one in examples], (), reads_refs=True)
    read = {one["id"]: texts.in_context(one, settings.accounts) for one in rows}
    questions, facts = [read[one.question.id][0] for one in examples], {id: own for id, (_, own) in read.items()}

    sides = {BUILT_IN: {"backend": "local"}} | {mode: {"mode": mode} for mode in modes}
    if "fused" in modes:
        sides[f"fused, blend {USUAL_BLEND}"] = {"mode": "fused", "blend": USUAL_BLEND}
    given = {}
    for name, changes in sides.items():
        labeller = choose_labeller(settings.model_copy(update=changes), home)
        labelled = texts.label_questions(labeller, questions, facts, partial(print, file=sys.stderr, flush=True))
        given[name] = [labelled[question.id] for question in questions]
        if changes.get("mode") == "fused" and count > 2 * _LEARNING:
            answers = oracle.run_steps(labeller, questions)
            for target in (0.9, 0.95):
                published, asked = cascaded(home, questions, facts, answers, target)
                given[f"{name}, cascade {target}, asks {asked:.0%}"] = published

    scores = contest.score([dict(one.labels) for one in examples], [one.author for one in examples], given, BUILT_IN)
    table(f"{len(examples)} tweets", *contest.HEADINGS.values(), "lead over the built-in labeller")
    for name, own in scores.items():
        lead = own["lead"]
        row(name, *(own[key] for key in contest.HEADINGS), f"{lead.value:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path, metavar="home")
    parser.add_argument("--backend", default="openai")
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--mode", dest="modes", nargs="+", default=["fused", "agents"])
    parser.add_argument("--tweets", dest="count", type=int, default=200)
    main(**vars(parser.parse_args()), timeout=3600)
