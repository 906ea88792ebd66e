"""Sherlock: suggests label sets, the likeliest first, until Watson can't refute one."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from freemind_dagster.domain.labels import (
    FIRST_LABELS,
    GRAVITY,
    LABELS,
    NOT_USEFUL_FORM,
    VALUES,
    Label,
    Labels,
    Value,
    in_domain,
)
from freemind_dagster.domain.rules import Rule
from freemind_dagster.rules.checker import check
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import Combination, Inquiry, LabelSet, Turn, spelled
from freemind_dagster.rules.logician import Logician

MOST_TURNS = 25

Probabilities = Mapping[Label, Mapping[Any, float] | str | None]
"""By label, as the label tables hold them (JSON text) or parsed. Any label and any value may be missing."""
_Known = dict[Label, dict[Value, float]]

_LEAST_PROBABILITY = 1e-4
# How many times likelier another value must be to replace an answer. An agent settles a close call on purpose, and
# undoing that is worse as often as better. A sentiment is a median, which may fall between two likelier tones.
_MARGIN, _SENTIMENT_MARGIN = 20, 2
# Among equal costs. Too small to outweigh a change, or any difference between two stored probabilities.
_TIE = 1e-9
_RELUCTANCE: dict[Label, int] = {
    "utile": 200,
    "sentiment": 100,
    "categorie": 50,
    "type_probleme": 25,
    "score_gravite": 0,
}


def propose(
    probabilities: Probabilities | None, facts: Facts, answers: Mapping[Label, object], *, most_turns: int = MOST_TURNS
) -> Inquiry:
    """`answers` are the agents' own, before the checker. One that is missing or invalid may take any value."""
    given: LabelSet = {label: answers[label] for label in LABELS if in_domain(label, answers.get(label))}  # type: ignore[misc]
    known = _parse(probabilities or {})
    logician = Logician(facts)
    turns: list[Turn] = []
    eliminated: list[Combination] = []
    # Unless the probabilities rule it out, the subject that the checker took from the context stands.
    corrected = check(answers, facts).trace.corrections
    start = given | {each.field: each.after for each in corrected if each.rule == Rule.CONTEXT_INCIDENT.name}
    if known and start.get("utile") is False:
        start |= NOT_USEFUL_FORM
    for labels in _likeliest_first(known, start):
        if any(all(labels[label] in values for label, values in each.items()) for each in eliminated):
            continue
        broken, combinations = logician.refute(labels)
        eliminated += combinations
        changes = [label for label in given if labels[label] != given[label]]
        turns.append(
            Turn(
                labels=labels,
                probability=_probability(known, labels),
                changes=changes,
                filled=[label for label in LABELS if label not in given],
                broken=broken,
                eliminated=combinations,
            )
        )
        if not broken:
            ruling = logician.gate(labels)
            return Inquiry(
                turns=turns, standing=Labels.model_validate(labels) if ruling.accepted else None, ruling=ruling
            )
        if len(turns) >= most_turns:
            break
    return Inquiry(turns=turns, standing=None, ruling=None)


def _parse(probabilities: Probabilities) -> _Known:
    """Values that are left out share what remains."""
    known: _Known = {}
    for label in LABELS:
        stored = probabilities.get(label)
        parsed = json.loads(stored) if isinstance(stored, str) else stored
        by_name = {spelled(value): probability for value, probability in (parsed or {}).items()}
        listed = {value: by_name[spelled(value)] for value in VALUES[label] if spelled(value) in by_name}
        if listed:
            share = (1 - sum(listed.values())) / max(len(VALUES[label]) - len(listed), 1)
            # A value that wasn't listed is no likelier than any that was.
            rest = min(share, min(listed.values()) / 2)
            known[label] = {value: max(listed.get(value, rest), _LEAST_PROBABILITY) for value in VALUES[label]}
    return known


def _probability(known: _Known, labels: LabelSet) -> float | None:
    if not all(label in known for label in FIRST_LABELS):
        return None
    return math.prod(known[label][labels[label]] for label in known)


def _likeliest_first(known: _Known, given: LabelSet) -> Iterator[LabelSet]:
    costs = [[_cost(label, value, known, given) for value in VALUES[label]] for label in LABELS]
    sets = list(product(*(VALUES[label] for label in LABELS)))
    totals = list(map(sum, product(*costs)))
    for rank, (utile, _, sentiment, _, score) in enumerate(sets):
        usual = given.get("score_gravite", GRAVITY[str(sentiment)].base if utile else 0)
        totals[rank] += _TIE * abs(int(score) - int(usual))
    for rank in sorted(range(len(sets)), key=totals.__getitem__):
        yield dict(zip(LABELS, sets[rank], strict=True))


def _cost(label: Label, value: Value, known: _Known, given: LabelSet) -> float:
    changed = label in given and value != given[label]
    tie = _RELUCTANCE[label] * changed
    if label == "sentiment":
        usual = GRAVITY[str(given[label])].base if label in given else int(given.get("score_gravite", 0))
        tie += abs(GRAVITY[str(value)].base - usual)
    margin = _SENTIMENT_MARGIN if label == "sentiment" and label in known else _MARGIN
    return _TIE * tie + math.log(margin) * changed - (math.log(known[label][value]) if label in known else 0)
