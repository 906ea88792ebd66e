"""Watson: asks the solver which clauses a label set breaks, and keeps the gate that every verdict must pass."""

from collections.abc import Mapping

from freemind_dagster.domain.labels import LABELS, VALUES, Label, Value
from freemind_dagster.rules.clauses import Constraint, constraints
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import Clause, Combination, LabelSet, Query, Ruling
from freemind_dagster.rules.logic import Logic, Term


class Logician:
    """For one tweet's facts, and one thread."""

    def __init__(self, facts: Facts) -> None:
        self._logic = logic = Logic()
        self._constraints = constraints(logic, logic.labels)
        self._met = {each.clause.name: logic.flag(each.clause.name) for each in self._constraints}
        self._solver = logic.solver(
            *(logic.facts[name] == value for name, value in facts._asdict().items()),
            *(self._met[each.clause.name] == each.term for each in self._constraints),
        )

    def refute(self, labels: LabelSet) -> tuple[list[Clause], list[Combination]]:
        """The blocking clauses that these labels break, and all that each rules out for the same reason."""
        # The guide allows labels that raise a warning, so a warning refutes nothing.
        broken = [each for each in self._broken(labels) if each.clause.blocking]
        return [each.clause for each in broken], [self._ruled_out(each, labels) for each in broken]

    def gate(self, labels: Mapping[Label, Value | None]) -> Ruling:
        queries = []
        for label in LABELS:
            names = [each.clause.name for each in self._constraints if each.clause.blocking and label in each.about]
            satisfied = self._solver.allows(*self._assumed(labels), *(self._met[name] for name in names))
            queries.append(Query(label=label, value=labels.get(label), clauses=names, satisfied=satisfied))
        return Ruling(
            clauses=[each.clause for each in self._constraints],
            queries=queries,
            broken=[each.clause for each in self._broken(labels)],
        )

    def _assumed(self, labels: Mapping[Label, Value | None]) -> list[Term]:
        return [self._logic.assume(label, labels.get(label)) for label in LABELS]

    def _broken(self, labels: Mapping[Label, Value | None]) -> list[Constraint]:
        self._solver.allows(*self._assumed(labels))
        return [each for each in self._constraints if not self._solver.holds(self._met[each.clause.name])]

    def _ruled_out(self, constraint: Constraint, labels: LabelSet) -> Combination:
        """Widens each label in turn to every value with which the clause still can't be met."""
        logic, met = self._logic, self._met[constraint.clause.name]
        combination: Combination = {label: (labels[label],) for label in constraint.about}
        for label in reversed(constraint.about):
            rest = [logic.has(logic.labels, name, *values) for name, values in combination.items() if name != label]
            combination[label] = tuple(
                value for value in VALUES[label] if not self._solver.allows(met, logic.assume(label, value), *rest)
            )
        return {label: values for label, values in combination.items() if values != VALUES[label]}


def gate(labels: Mapping[Label, Value | None], facts: Facts) -> Ruling:
    return Logician(facts).gate(labels)
