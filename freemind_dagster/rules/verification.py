"""Proofs about the rules, and that the Python checker follows them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.trace import InvalidOutput
from freemind_dagster.rules import symbolic
from freemind_dagster.rules.checker import Verdict, check
from freemind_dagster.rules.clauses import constraints
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import in_words
from freemind_dagster.rules.logic import INVALID, SKIPPED, SORT_VALUES, Logic, Term, all_of, any_of, choice, negation

Checker = Callable[[Mapping[Label, object], Facts], Verdict]

CONTEXTS = [Facts(*truths) for truths in product((True, False), repeat=len(Facts._fields))]
COMBINATIONS = len(CONTEXTS) * prod(map(len, SORT_VALUES.values()))


class Proof(NamedTuple):
    claim: str
    holds: bool
    example: str | None
    """A witness when the claim is that something exists, else a counter-example."""


class Behaviour(NamedTuple):
    """What the checker did with one combination."""

    labels: tuple[Value | None, ...]
    status: str
    fired: tuple[str, ...]
    proposed: tuple[str, ...]


def prove_rules() -> Iterator[Proof]:
    """The clauses are satisfiable, every rule can fire, and corrected labels meet the invariants."""
    logic = Logic()
    clauses, outcome = constraints(logic, logic.labels), symbolic.checked(logic)
    clean = all_of(*(each.term for each in clauses))
    for facts in CONTEXTS:
        context = [logic.facts[name] == value for name, value in facts._asdict().items()]
        yield _exists(logic, f"The {len(clauses)} clauses are satisfiable with {_context(facts)}", clean, *context)
    for rule in Rule:
        yield _exists(logic, f"{rule.name} can fire", outcome.fired[rule])
    for each in constraints(logic, outcome.labels):
        if each.rule is Rule.INVALID_OUTPUT:
            claim = f"Corrected labels meet {each.clause.name}, unless the status is fail"
            yield _always(logic, claim, any_of(each.term, outcome.status["fail"]))
        elif each.clause.blocking:
            yield _always(logic, f"Corrected labels meet {each.clause.name}", each.term)
    untouched = all_of(outcome.status["ok"], *(outcome.labels[label] == logic.labels[label] for label in LABELS))
    yield _always(logic, "Labels meet every clause exactly when they pass unchanged and ok", clean == untouched)


def observe(checker: Checker = check) -> list[Behaviour]:
    """Runs the checker on every combination of context and answers, invalid and skipped ones included."""
    stand_ins: dict[Value, object] = {INVALID: InvalidOutput(error=INVALID), SKIPPED: None}
    options = [[stand_ins.get(value, value) for value in SORT_VALUES[label]] for label in LABELS]
    seen: dict[Behaviour, Behaviour] = {}
    behaviours = []
    for facts, *answers in product(CONTEXTS, *options):
        labels, status, trace = checker(dict(zip(LABELS, answers, strict=True)), facts)  # type: ignore[arg-type]
        proposed = tuple(change.rule for change in trace.proposals)
        behaviour = Behaviour(tuple(map(labels.get, LABELS)), status, tuple(trace.rules_fired), proposed)
        behaviours.append(seen.setdefault(behaviour, behaviour))
    return behaviours


def prove_agreement(behaviours: Sequence[Behaviour]) -> Iterator[Proof]:
    """Each thing that `observe` saw the checker decide becomes a term, which must equal the clauses' own."""
    logic = Logic()
    outcome = symbolic.checked(logic)
    branches = [
        *([term, negation(term)] for term in logic.facts.values()),
        *([logic.has(logic.labels, label, value) for value in SORT_VALUES[label]] for label in LABELS),
    ]

    numbers: dict[Behaviour, int] = {}
    table = [numbers.setdefault(behaviour, len(numbers)) for behaviour in behaviours]

    def agrees(what: str, expected: Term, seen: Callable[[Behaviour], Term]) -> Proof:
        leaves = [seen(behaviour) for behaviour in numbers]
        ids = [term.get_id() for term in leaves]
        observed = _as_term([ids[number] for number in table], dict(zip(ids, leaves, strict=True)), branches)
        return _always(logic, f"The checker agrees with the clauses on {what}", observed == expected)

    def label_at(at: int, label: Label) -> Callable[[Behaviour], Term]:
        return lambda seen: logic.constant(label, INVALID if (value := seen.labels[at]) is None else value)

    for at, label in enumerate(LABELS):
        yield agrees(label, outcome.labels[label], label_at(at, label))
    for status, term in outcome.status.items():
        yield agrees(f"status {status}", term, lambda seen: logic.truth(seen.status == status))  # noqa: B023
    for rule in Rule:
        yield agrees(rule.name, outcome.fired[rule], lambda seen: logic.truth(rule.name in seen.fired))  # noqa: B023
    for rule, term in outcome.proposed.items():
        yield agrees(f"what {rule.name} proposes", term, lambda seen: logic.truth(rule.name in seen.proposed))  # noqa: B023


def _as_term(table: list[int], terms: Mapping[int, Term], branches: Sequence[Sequence[Term]]) -> Term:
    """A table of every combination as a decision diagram, built from the last variable up, sharing equal parts."""
    for tests in reversed(branches):
        rows = list(zip(*[iter(table)] * len(tests), strict=True))
        numbers = {row: number for number, row in enumerate(set(rows))}
        terms = {number: _switch(tests, [terms[part] for part in row]) for row, number in numbers.items()}
        table = [numbers[row] for row in rows]
    return terms[table[0]]


def _switch(tests: Sequence[Term], results: Sequence[Term]) -> Term:
    term = results[-1]
    for test, result in zip(tests, results, strict=True):
        if not result.eq(results[-1]):
            term = choice(test, result, term)
    return term


def _exists(logic: Logic, claim: str, *terms: Term) -> Proof:
    example = _example(logic, *terms)
    return Proof(claim, example is not None, example)


def _always(logic: Logic, claim: str, term: Term) -> Proof:
    example = _example(logic, negation(term))
    return Proof(claim, example is None, example)


def _example(logic: Logic, *terms: Term) -> str | None:
    solver = logic.solver(*terms)
    if not solver.allows():
        return None
    answers = in_words({label: solver.value(label, term) for label, term in logic.labels.items()})
    return f"{answers}; {_context(Facts(*map(solver.holds, logic.facts.values())))}"


def _context(facts: Facts) -> str:
    return " and ".join(name for name, value in facts._asdict().items() if value) or "no incident in the context"
