"""What a model's output must look like, and what is made of one, label by label."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from freemind_dagster.agents.prompting.confidence import belief
from freemind_dagster.agents.prompting.terms import Term, plain
from freemind_dagster.backends.chat import Completion
from freemind_dagster.backends.json_reply import find_object
from freemind_dagster.domain.answers import Answer
from freemind_dagster.domain.labels import MAX_SCORE, MIN_SCORE, Label

Problem = Literal["cut", "not_json", "missing", "outside"]

# For the trace, then for the model.
_WORDING: dict[Problem, tuple[str, str]] = {
    "cut": ("The answer was cut by the length limit; see --answer-tokens.", "elle est trop longue et a été coupée"),
    "not_json": ("The answer is not a JSON object.", "ce n'est pas un objet JSON"),
    "missing": ("The answer has no {label}.", "il manque la clé « {label} »"),
    "outside": ("{label} is not one of its allowed values.", "la valeur de « {label} » n'est pas permise"),
}


def schema(terms: Sequence[Term]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {term.key: term.schema for term in terms},
        "required": [term.key for term in terms],
        "additionalProperties": False,
    }


def read(completion: Completion, terms: Sequence[Term]) -> tuple[dict[Label, Answer], dict[Label, Problem]]:
    """The valid labels, and what is wrong with each of the others."""
    labels = [term.label for term in terms]
    if completion.cut:
        return {}, dict.fromkeys(labels, "cut")
    found = find_object(completion, [*labels, *(term.key for term in terms)])
    if found is None:
        return {}, dict.fromkeys(labels, "not_json")
    answers: dict[Label, Answer] = {}
    problems: dict[Label, Problem] = {}
    found = {plain(key): value for key, value in found.items()} | found
    for term in terms:
        key = next((key for key in (term.key, plain(term.key), term.label) if key in found), None)
        if key is not None and (value := term.value_of(found[key])) is not None:
            answers[term.label] = Answer(value, completion.model, *belief(completion.tokens, term, value))
        else:
            problems[term.label] = "missing" if key is None else "outside"
    return answers, problems


def error(label: Label, problem: Problem) -> str:
    return _WORDING[problem][0].format(label=label)


def correction(problems: Mapping[Label, Problem], attempt: int, terms: Sequence[Term]) -> str:
    """What the model is told before it tries again. The number keeps a third try from repeating the second."""
    wrong = [term for term in terms if term.label in problems]
    causes = dict.fromkeys(_WORDING[problems[term.label]][1].format(label=term.key) for term in wrong)
    return "\n".join(
        [
            f"Ta réponse est invalide : {' ; '.join(causes)}.",
            *(f"« {term.key} » doit valoir {_allowed(term)}." for term in wrong),
            f"Essai {attempt} : réponds uniquement par l'objet JSON demandé.",
        ]
    )


def _allowed(term: Term) -> str:
    if term.label == "score_gravite":
        return f"un entier de {MIN_SCORE} à {MAX_SCORE}"
    return " ou ".join(json.dumps(word, ensure_ascii=False) for word in term.words)
