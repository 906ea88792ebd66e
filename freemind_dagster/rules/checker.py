"""The checker: a pure function from five answers and a context to final labels, a status and a trace."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from freemind_dagster.domain.labels import AGENT, GRAVITY, LABELS, NOT_USEFUL_FORM, Label, Value, in_domain
from freemind_dagster.domain.rules import HAPPY, MAX_WARNINGS, UNTYPED, Rule, worst_flag
from freemind_dagster.domain.trace import Change, InvalidOutput, Status, Trace
from freemind_dagster.rules.facts import Facts


class Verdict(NamedTuple):
    labels: dict[Label, Value | None]
    status: Status
    trace: Trace


@dataclass
class _Case:
    """The labels as the rules so far have left them."""

    labels: dict[Label, Value | None]
    fired: list[Rule] = field(default_factory=list)
    corrections: list[Change] = field(default_factory=list)
    proposals: list[Change] = field(default_factory=list)

    def fire(self, rule: Rule, changes: Mapping[Label, Value] | None = None, *, only_propose: bool = False) -> None:
        self.fired.append(rule)
        for label, value in (changes or {}).items():
            if self.labels[label] == value:
                continue
            change = Change(rule=rule.name, field=label, before=self.labels[label], after=value)
            if only_propose:
                self.proposals.append(change)
            else:
                self.corrections.append(change)
                self.labels[label] = value


def check(answers: Mapping[Label, object], facts: Facts) -> Verdict:
    """Apply every rule in order. An answer is a value, or an `InvalidOutput` that says why there is none."""
    invalid = _invalid_outputs(answers)
    given = {label: None if label in invalid else cast(Value | None, answers.get(label)) for label in LABELS}
    case = _Case(dict(given))
    if invalid:
        case.fire(Rule.INVALID_OUTPUT)
    if given["utile"] is False:
        case.fire(Rule.NOT_USEFUL, NOT_USEFUL_FORM)
        _check_retweet(case, facts)
    else:
        _check_subject(case, facts)
        _check_score(case)
        if sum(rule.flag == "warn" for rule in case.fired) > MAX_WARNINGS:
            case.fire(Rule.TOO_MANY_WARNINGS)
    trace = Trace(
        inputs={AGENT[label]: {label: given[label]} for label in LABELS},
        rules_fired=[rule.name for rule in case.fired],
        corrections=case.corrections,
        proposals=case.proposals,
        invalid={AGENT[label]: output for label, output in invalid.items()},
    )
    return Verdict(case.labels, worst_flag(case.fired), trace)


def _invalid_outputs(answers: Mapping[Label, object]) -> dict[Label, InvalidOutput]:
    invalid = {}
    for label in LABELS:
        answer = answers.get(label)
        if isinstance(answer, InvalidOutput):
            invalid[label] = answer
        elif answer is None:
            if not (label == "score_gravite" and answers.get("utile") is False):  # A5 may be skipped then
                invalid[label] = InvalidOutput(error=f"no answer for {label}")
        elif not in_domain(label, answer):
            invalid[label] = InvalidOutput(error=f"not a value of {label}", raw=str(answer))
    return invalid


def _check_subject(case: _Case, facts: Facts) -> None:
    labels = case.labels
    if labels["utile"] is True and labels["categorie"] is None:
        case.fire(Rule.MISSING_CATEGORY)
    if labels["type_probleme"] not in (None, "panne") and (facts.incident_wording or facts.incident_author):
        unambiguous = labels["categorie"] == "probleme" and facts.incident_wording
        case.fire(Rule.CONTEXT_INCIDENT, {"type_probleme": "panne"}, only_propose=not unambiguous)
    _check_retweet(case, facts)
    if labels["categorie"] == "probleme" and labels["type_probleme"] in UNTYPED:
        case.fire(Rule.PROBLEM_WITHOUT_TYPE)
    if labels["categorie"] == "question" and labels["type_probleme"] == "panne" and labels["sentiment"] in HAPPY:
        case.fire(Rule.HAPPY_OUTAGE_QUESTION)


def _check_retweet(case: _Case, facts: Facts) -> None:
    if facts.incident_retweet and case.labels["categorie"] not in (None, "probleme"):
        case.fire(Rule.INCIDENT_RETWEET, {"categorie": "probleme"}, only_propose=True)


def _check_score(case: _Case) -> None:
    sentiment, score = case.labels["sentiment"], case.labels["score_gravite"]
    if not isinstance(sentiment, str) or not isinstance(score, int):
        return
    gravity = GRAVITY[sentiment]
    if sentiment == "outrage_critique" and score < gravity.low:
        case.fire(Rule.OUTRAGE_TOO_MILD, {"score_gravite": gravity.low})
    elif gravity.clamp(score) != score:
        case.fire(Rule.GRAVITY_RANGE, {"score_gravite": gravity.clamp(score)})
