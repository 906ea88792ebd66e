"""A scripted LLM that knows each tweet's labels, and what a labeller's answers become once checked."""

import re
from dataclasses import replace
from statistics import fmean

from freemind_dagster.domain.answers import SLACK
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS, VALUES
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import facts_of

_TARGET = re.compile(r"<tweet_cible>\n(.*?)\n</tweet_cible>", re.DOTALL)


def target_of(call):
    return _TARGET.search(call.prompt)[1]


def knowing(examples):
    """A script for `ScriptedServer`."""
    labels = {example.question.full_text: example.labels.model_dump() for example in examples}
    return lambda call: labels[target_of(call)]


def run_steps(labeller, questions):
    """A cascade's sample, then both steps of a run. Gives each tweet's five answers by its id."""
    if hasattr(labeller, "prepare"):
        labeller.prepare(lambda: questions, lambda message: None, lambda: None)
    answers = {question.id: dict(given) for question, given in labeller.answer(questions, FIRST_LABELS)}
    known = [replace(q, known={label: answer.value for label, answer in answers[q.id].items()}) for q in questions]
    for question, given in labeller.answer(known, ("score_gravite",)):
        answers[question.id].update(given)
    return answers


def agreement(questions, answers, others, steps=0):
    """For each label, the share of the tweets on which two sets of answers end the same after the checker."""
    pairs = [
        (_checked(question, answers[question.id]), _checked(question, others[question.id])) for question in questions
    ]

    def agree(label, one, other):
        if one is None or other is None:
            return one == other
        return abs(VALUES[label].index(one) - VALUES[label].index(other)) <= steps * SLACK[label]

    return {label: fmean(agree(label, one[label], other[label]) for one, other in pairs) for label in LABELS}


def _checked(question, answers):
    facts = facts_of(Accounts(frozenset(), frozenset()), full_text=question.full_text, ctx_before=question.ctx_before)
    return check({label: answer.value for label, answer in answers.items()}, facts).labels
