"""What the checker must do, as terms over unknown answers and facts: the clauses' conditions, applied in order."""

from dataclasses import dataclass

from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, Label, Value
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.trace import Status
from freemind_dagster.rules.clauses import OUTRAGE, WARNINGS, off_range, too_many, warns
from freemind_dagster.rules.logic import INVALID, SKIPPED, Logic, Term, all_of, any_of, choice, negation


@dataclass(frozen=True)
class Outcome:
    labels: dict[Label, Term]
    fired: dict[Rule, Term]
    status: dict[Status, Term]
    proposed: dict[Rule, Term]
    """When the rule proposes its value instead of setting it."""


def checked(logic: Logic) -> Outcome:
    state = dict(logic.labels)
    fired: dict[Rule, Term] = {}

    def correct(when: Term, label: Label, value: Value) -> None:
        state[label] = choice(when, logic.constant(label, value), state[label])

    not_useful = fired[Rule.NOT_USEFUL] = logic.has(state, "utile", False)
    correct(all_of(logic.has(state, "score_gravite", SKIPPED), negation(not_useful)), "score_gravite", INVALID)
    fired[Rule.INVALID_OUTPUT] = any_of(*(logic.has(state, label, INVALID) for label in LABELS))
    for label, value in NOT_USEFUL_FORM.items():
        correct(not_useful, label, value)

    unambiguous = all_of(logic.has(state, "categorie", "probleme"), logic.facts["incident_wording"])
    for rule in WARNINGS:
        fired[rule] = warns(logic, state, rule)
        if rule is Rule.CONTEXT_INCIDENT:
            correct(all_of(fired[rule], unambiguous), "type_probleme", "panne")

    faults = {sentiment: off_range(logic, state, sentiment) for sentiment in GRAVITY}
    for sentiment, (under, over) in faults.items():
        correct(under, "score_gravite", GRAVITY[sentiment].low)
        correct(over, "score_gravite", GRAVITY[sentiment].high)
    mild = fired[Rule.OUTRAGE_TOO_MILD] = faults[OUTRAGE][0]
    fired[Rule.GRAVITY_RANGE] = all_of(negation(mild), any_of(*(fault for pair in faults.values() for fault in pair)))
    fired[Rule.TOO_MANY_WARNINGS] = too_many([term for rule, term in fired.items() if rule.flag == "warn"])

    fail, warn = (any_of(*(term for rule, term in fired.items() if rule.flag == flag)) for flag in ("fail", "warn"))
    return Outcome(
        labels=state,
        fired=fired,
        status={"fail": fail, "warn": all_of(warn, negation(fail)), "ok": negation(any_of(warn, fail))},
        proposed={
            Rule.CONTEXT_INCIDENT: all_of(fired[Rule.CONTEXT_INCIDENT], negation(unambiguous)),
            Rule.INCIDENT_RETWEET: fired[Rule.INCIDENT_RETWEET],
        },
    )
