"""What a model's output must look like, and what is made of one, label by label."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from freemind_dagster.agents.confidence import belief
from freemind_dagster.backends.chat import Completion
from freemind_dagster.backends.json_reply import find_object
from freemind_dagster.domain.answers import Answer
from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.labels import ADAPTERS, MAX_SCORE, MIN_SCORE, VALUES, Label, Value, in_domain

Problem = Literal["cut", "not_json", "missing", "outside"]
Values = Mapping[Label, Sequence[Value]]

_QUOTES = "\"'`«»“”‘ \u00a0\u202f"

# For the trace, then for the model.
_WORDING: dict[Problem, tuple[str, str]] = {
    "cut": ("The answer was cut by the length limit; see --answer-tokens.", "elle est trop longue et a été coupée"),
    "not_json": ("The answer is not a JSON object.", "ce n'est pas un objet JSON"),
    "missing": ("The answer has no {label}.", "il manque la clé « {label} »"),
    "outside": ("{label} is not one of its allowed values.", "la valeur de « {label} » n'est pas permise"),
}


def schema(labels: Sequence[Label], values: Values = VALUES) -> dict[str, Any]:
    """Enums, booleans and bounded integers only: servers' grammars mishandle the rest."""
    return {
        "type": "object",
        "properties": {label: _property(label, values) for label in labels},
        "required": list(labels),
        "additionalProperties": False,
    }


def _property(label: Label, values: Values) -> dict[str, Any]:
    return ADAPTERS[label].json_schema() if label in ADAPTERS else {"enum": list(values[label]), "type": "string"}


def read(
    completion: Completion, labels: Sequence[Label], values: Values = VALUES
) -> tuple[dict[Label, Answer], dict[Label, Problem]]:
    """The valid labels, and what is wrong with each of the others."""
    if completion.cut:
        return {}, dict.fromkeys(labels, "cut")
    found = find_object(completion, labels)
    if found is None:
        return {}, dict.fromkeys(labels, "not_json")
    answers: dict[Label, Answer] = {}
    problems: dict[Label, Problem] = {}
    found = {_plain(key): value for key, value in found.items()} | found
    for label in labels:
        if (value := value_of(label, found.get(label), values)) is not None:
            answers[label] = Answer(value, completion.model, *belief(completion.tokens, label, value, values[label]))
        else:
            problems[label] = "outside" if label in found else "missing"
    return answers, problems


def value_of(label: Label, given: Any, values: Values = VALUES) -> Value | None:
    """The value that a model means, if case, accents or quotes are all that it got wrong."""
    if isinstance(given, str):
        plain = _plain(given)
        return next((value for value in values[label] if str(value).lower() == plain), None)
    return given if label in ADAPTERS and in_domain(label, given) else None


def _plain(text: str) -> str:
    return fold(text).strip(_QUOTES)


def error(label: Label, problem: Problem) -> str:
    return _WORDING[problem][0].format(label=label)


def correction(problems: Mapping[Label, Problem], attempt: int, values: Values = VALUES) -> str:
    """What the model is told before it tries again. The number keeps a third try from repeating the second."""
    causes = dict.fromkeys(_WORDING[problem][1].format(label=label) for label, problem in problems.items())
    return "\n".join(
        [
            f"Ta réponse est invalide : {' ; '.join(causes)}.",
            *(f"« {label} » doit valoir {_allowed(label, values)}." for label in problems),
            f"Essai {attempt} : réponds uniquement par l'objet JSON demandé.",
        ]
    )


def _allowed(label: Label, values: Values) -> str:
    if label == "score_gravite":
        return f"un entier de {MIN_SCORE} à {MAX_SCORE}"
    return " ou ".join(json.dumps(value) for value in values[label])
