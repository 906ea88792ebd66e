"""The taxonomy and the checker's rules as named clauses, from the declarations that the checker uses."""

from dataclasses import dataclass

from freemind_dagster.domain.labels import GRAVITY, LABELS, MAX_SCORE, MIN_SCORE, NOT_USEFUL_FORM, VALUES, Label
from freemind_dagster.domain.rules import HAPPY, IN_FRENCH, MAX_WARNINGS, UNTYPED, Rule
from freemind_dagster.rules.findings import Clause
from freemind_dagster.rules.logic import INVALID, Logic, State, Term, all_of, any_of, at_least, negation

OUTRAGE = "outrage_critique"

# The labels that each rule with a warning and no certain correction is about, in the order in which they apply.
WARNINGS: dict[Rule, tuple[Label, ...]] = {
    Rule.MISSING_CATEGORY: ("utile", "categorie"),
    Rule.CONTEXT_INCIDENT: ("utile", "type_probleme"),
    Rule.INCIDENT_RETWEET: ("categorie",),
    Rule.PROBLEM_WITHOUT_TYPE: ("utile", "categorie", "type_probleme"),
    Rule.HAPPY_OUTAGE_QUESTION: ("utile", "categorie", "sentiment", "type_probleme"),
}


@dataclass(frozen=True)
class Constraint:
    """A clause, with the term that is true of the labels that meet it."""

    clause: Clause
    rule: Rule
    about: tuple[Label, ...]
    term: Term


def warns(logic: Logic, state: State, rule: Rule) -> Term:
    """When one of `WARNINGS` fires."""

    def other_than(label: Label, value: str) -> Term:
        return negation(logic.has(state, label, value, INVALID))

    kept, facts = _kept(logic, state), logic.facts
    match rule:
        case Rule.MISSING_CATEGORY:
            return all_of(logic.has(state, "utile", True), logic.has(state, "categorie", INVALID))
        case Rule.CONTEXT_INCIDENT:
            context = any_of(facts["incident_wording"], facts["incident_author"])
            return all_of(kept, context, other_than("type_probleme", "panne"))
        case Rule.INCIDENT_RETWEET:
            return all_of(facts["incident_retweet"], other_than("categorie", "probleme"))
        case Rule.PROBLEM_WITHOUT_TYPE:
            return all_of(kept, logic.has(state, "categorie", "probleme"), logic.has(state, "type_probleme", *UNTYPED))
        case Rule.HAPPY_OUTAGE_QUESTION:
            question = all_of(logic.has(state, "categorie", "question"), logic.has(state, "type_probleme", "panne"))
            return all_of(kept, question, logic.has(state, "sentiment", *HAPPY))
    raise ValueError(f"{rule.name} has no clause")


def _scored(logic: Logic, state: State, sentiment: str, low: int, high: int) -> Term:
    """When the score is checked, and the tweet has this sentiment with a score from `low` to `high`."""
    score = logic.has(state, "score_gravite", *range(low, high + 1))
    return all_of(_kept(logic, state), logic.has(state, "sentiment", sentiment), score)


def off_range(logic: Logic, state: State, sentiment: str) -> tuple[Term, Term]:
    """When the score is under this sentiment's range, and when it is over it."""
    gravity = GRAVITY[sentiment]
    return (
        _scored(logic, state, sentiment, MIN_SCORE, gravity.low - 1),
        _scored(logic, state, sentiment, gravity.high + 1, MAX_SCORE),
    )


def constraints(logic: Logic, state: State) -> list[Constraint]:
    """What labels must meet for the checker to have nothing to say. The blocking ones are the tables' invariants."""
    found: list[Constraint] = []

    def forbid(fault: Term, rule: Rule, part: str, about: tuple[Label, ...], blocking: bool, **words: object) -> None:
        term = negation(fault)
        name, french = ".".join(filter(None, (rule.name, part))), IN_FRENCH[rule].format(**words)
        clause = Clause(name=name, french=french, blocking=blocking, formula=logic.written(term))
        found.append(Constraint(clause, rule, about, term))

    for label in LABELS:
        outside = negation(logic.has(state, label, *VALUES[label]))
        forbid(outside, Rule.INVALID_OUTPUT, label, (label,), True, label=label)
    for label, value in NOT_USEFUL_FORM.items():
        fault = all_of(logic.has(state, "utile", False), negation(logic.has(state, label, value)))
        forbid(fault, Rule.NOT_USEFUL, label, ("utile", label), True, label=label, value=value)
    warnings = [warns(logic, state, rule) for rule in WARNINGS]
    for (rule, about), fault in zip(WARNINGS.items(), warnings, strict=True):
        forbid(fault, rule, "", about, False)
    scored: tuple[Label, ...] = ("utile", "sentiment", "score_gravite")
    for sentiment, gravity in GRAVITY.items():
        under, over = off_range(logic, state, sentiment)
        if sentiment == OUTRAGE:
            forbid(under, Rule.OUTRAGE_TOO_MILD, "", scored, True, low=gravity.low)
            warnings.append(under)
            if gravity.high == MAX_SCORE:
                continue  # no score is left for GRAVITY_RANGE to forbid
        fault = over if sentiment == OUTRAGE else any_of(under, over)
        forbid(fault, Rule.GRAVITY_RANGE, sentiment, scored, True, sentiment=sentiment, **gravity._asdict())
    forbid(too_many(warnings), Rule.TOO_MANY_WARNINGS, "", LABELS, False)
    return found


def too_many(warnings: list[Term]) -> Term:
    return at_least(*warnings, MAX_WARNINGS + 1)


def _kept(logic: Logic, state: State) -> Term:
    """The checker goes on with a tweet unless A1 said that it is not useful."""
    return negation(logic.has(state, "utile", False))
