"""The taxonomy as the solver's sorts, and the few connectives that the clauses need."""

from collections.abc import Iterable, Mapping
from typing import Any

import z3

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS, VALUES, Label, Value, in_domain
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import spelled

Term = Any
"""A z3 expression."""
State = Mapping[Label, Term]
"""The five labels, each as a term."""

INVALID, SKIPPED = "invalide", "sans_reponse"
SORT_VALUES: dict[Label, tuple[Value, ...]] = {
    label: (*VALUES[label], INVALID, *([SKIPPED] if label == "score_gravite" else [])) for label in LABELS
}

all_of, any_of, choice, at_least = z3.And, z3.Or, z3.If, z3.AtLeast


def negation(term: Term) -> Term:
    return term.arg(0) if z3.is_not(term) else z3.Not(term)


class Logic:
    """Unknown labels and facts in a z3 context of their own, since one context can't serve two threads."""

    def __init__(self) -> None:
        self._context = z3.Context()
        self.labels: dict[Label, Term] = {}
        self.facts = {name: self.flag(name) for name in Facts._fields}
        self._truths = {value: z3.BoolVal(value, self._context) for value in (True, False)}
        self._wording: dict[int, tuple[Term, str, str]] = {}  # the term is kept, or z3 would reuse its id
        self._constants: dict[Label, dict[Value, Term]] = {}
        for label, values in SORT_VALUES.items():
            sort, constants = z3.EnumSort(label.title(), [spelled(value) for value in values], ctx=self._context)
            self.labels[label] = z3.Const(label, sort)
            self._constants[label] = dict(zip(values, constants, strict=True))

    def flag(self, name: str) -> Term:
        return z3.Bool(name, self._context)

    def truth(self, value: bool) -> Term:
        return self._truths[value]

    def constant(self, label: Label, value: Value) -> Term:
        return self._constants[label][value]

    def has(self, state: State, label: Label, *values: Value) -> Term:
        """Whether the label has one of these values."""
        options = [state[label] == self.constant(label, value) for value in values]
        term = options[0] if len(options) == 1 else z3.Or(*options, self._context)
        self._wording[term.get_id()] = (term, *_membership(label, values))
        return term

    def assume(self, label: Label, value: object) -> Term:
        """That the unknown label has this value, which may be anything that a model wrote."""
        return self.has(self.labels, label, value if in_domain(label, value) else INVALID)  # type: ignore[arg-type]

    def written(self, term: Term) -> str:
        """The term as a formula that a person can read."""
        if term.get_id() in self._wording:
            return self._wording[term.get_id()][1]
        if z3.is_not(term) and term.arg(0).get_id() in self._wording:
            return self._wording[term.arg(0).get_id()][2]
        parts = [self.written(child) for child in term.children()]
        if z3.is_and(term) or z3.is_or(term):
            return f"({(' ∧ ' if z3.is_and(term) else ' ∨ ').join(parts)})"
        if z3.is_not(term):
            return f"¬{parts[0]}"
        return f"au_moins({term.params()[0]}, {', '.join(parts)})" if parts else str(term)

    def solver(self, *truths: Term) -> "Solver":
        return Solver(self, z3.SimpleSolver(ctx=self._context), truths)


class Solver:
    def __init__(self, logic: Logic, solver: Any, truths: Iterable[Term]) -> None:
        self._logic, self._solver = logic, solver
        solver.set(ctrl_c=False)  # or z3 would take over the signal's handler during each query
        solver.add(*truths)

    def allows(self, *assumptions: Term) -> bool:
        result = self._solver.check(*assumptions)
        if result == z3.unknown:
            raise FreeMindError(f"The solver could not decide: {self._solver.reason_unknown()}.")
        return bool(result == z3.sat)

    def value(self, label: Label, term: Term) -> Value:
        """In the example that `allows` has just found."""
        found = self._solver.model().eval(term, model_completion=True)
        return next(value for value in SORT_VALUES[label] if self._logic.constant(label, value).eq(found))

    def holds(self, term: Term) -> bool:
        return bool(z3.is_true(self._solver.model().eval(term, model_completion=True)))


def _membership(label: Label, values: tuple[Value, ...]) -> tuple[str, str]:
    """That the label has one of these values, and that it has none."""
    if not values:
        return "faux", "vrai"
    if len(values) == 1:
        return f"{label} = {spelled(values[0])}", f"{label} ≠ {spelled(values[0])}"
    scores = label == "score_gravite" and INVALID not in values
    listed = f"[{values[0]}, {values[-1]}]" if scores else f"{{{', '.join(map(spelled, values))}}}"
    return f"{label} ∈ {listed}", f"{label} ∉ {listed}"
