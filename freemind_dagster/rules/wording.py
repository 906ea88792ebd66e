"""The solver's findings in French, for the terminal and the dashboard alike."""

from freemind_dagster.domain import french
from freemind_dagster.domain.labels import VALUES, Label, Value
from freemind_dagster.domain.trace import Trace
from freemind_dagster.rules.findings import Combination, Query, Turn, spelled


def checker_steps(trace: Trace) -> list[str]:
    """Each rule that fired, with what it changed or proposed."""
    steps = []
    for rule in trace.rules_fired:
        effects = [
            f"{verb} {change.field} : {spelled(change.before)} → {spelled(change.after)}"
            for verb, changes in (("corrige", trace.corrections), ("propose", trace.proposals))
            for change in changes
            if change.rule == rule
        ]
        steps.append(f"{rule} ({', '.join(effects)})" if effects else rule)
    return steps


def likelihood(turn: Turn) -> str:
    edits = (("change", turn.changes), ("complète", turn.filled))
    changes = " ; ".join(f"{verb} {', '.join(labels)}" for verb, labels in edits if labels)
    changes = changes or "garde les réponses des agents"
    if turn.probability is None:
        return changes
    percent = french.number(turn.probability * 100, 1) if turn.probability >= 0.001 else "< 0,1"
    return f"probabilité {percent} %, {changes}"


def refutation(turn: Turn) -> list[str]:
    if not turn.broken:
        return ["Je ne trouve aucune clause bloquante enfreinte : cette proposition tient."]
    return [
        line
        for clause, combination in zip(turn.broken, turn.eliminated, strict=True)
        for line in (f"Non, {clause.rule}. {clause.french}", f"J'élimine : {_combination(combination)}.")
    ]


def query(asked: Query) -> str:
    count = french.counted(len(asked.clauses), "clause")
    return f"{asked.label} = {spelled(asked.value)}, contre {count} : {'sat' if asked.satisfied else 'unsat'}"


def _combination(combination: Combination) -> str:
    return " et ".join(_values(label, values) for label, values in combination.items())


def _values(label: Label, values: tuple[Value, ...]) -> str:
    others = [value for value in VALUES[label] if value not in values]
    if len(values) == 1:
        return f"{label} = {spelled(values[0])}"
    if len(others) == 1:
        return f"{label} ≠ {spelled(others[0])}"
    if label == "score_gravite":
        return f"{label} hors de [{others[0]}, {others[-1]}]"
    return f"{label} = {' ou '.join(map(spelled, values))}"
