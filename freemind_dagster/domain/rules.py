"""The checker's rules, in the order in which they apply, and the values that they turn on."""

from collections.abc import Iterable
from enum import Enum

from freemind_dagster.domain.labels import SENTIMENTS, TYPES
from freemind_dagster.domain.trace import Status

UNTYPED = tuple(subject.name for subject in TYPES if subject.vague)
HAPPY = tuple(tone.name for tone in SENTIMENTS if tone.gravity.high < 0)
MAX_WARNINGS = 2


class Rule(Enum):
    INVALID_OUTPUT = ("fail", "An agent's answer is not JSON, lacks its key or is outside its domain.")
    NOT_USEFUL = ("ok", "A tweet that is not useful becomes retour_client, autre, 0.")
    MISSING_CATEGORY = ("warn", "A useful tweet has no categorie.")
    CONTEXT_INCIDENT = ("warn", "The context speaks of an incident, but type_probleme is not panne.")
    INCIDENT_RETWEET = ("warn", "A retweet of an incident account is not categorie probleme.")
    PROBLEM_WITHOUT_TYPE = ("warn", f"A probleme has type_probleme {' or '.join(UNTYPED)}.")
    HAPPY_OUTAGE_QUESTION = ("warn", "A question about a panne has a positive sentiment.")
    OUTRAGE_TOO_MILD = ("warn", "An outrage_critique scores under 7, and is raised to 7.")
    GRAVITY_RANGE = ("ok", "The score is outside its sentiment's range, and is moved to the nearest end.")
    TOO_MANY_WARNINGS = ("fail", "Three warnings or more.")

    def __init__(self, flag: Status, description: str) -> None:
        self.flag = flag
        self.description = description


# What each rule asks of a set of labels, as the solver says it to the support team.
IN_FRENCH: dict[Rule, str] = {
    Rule.INVALID_OUTPUT: "L'étiquette {label} doit avoir une des valeurs permises.",
    Rule.NOT_USEFUL: "Un tweet inutile a toujours {label} = {value}.",
    Rule.MISSING_CATEGORY: "Un tweet utile doit avoir une catégorie.",
    Rule.CONTEXT_INCIDENT: "Le contexte signale un incident : le sujet d'un tweet utile devrait être une panne.",
    Rule.INCIDENT_RETWEET: "Le retweet d'un compte d'incidents devrait être classé comme un problème.",
    Rule.PROBLEM_WITHOUT_TYPE: f"Un problème devrait avoir un sujet précis, ni « {' » ni « '.join(UNTYPED)} ».",
    Rule.HAPPY_OUTAGE_QUESTION: "Une question sur une panne ne devrait pas avoir un ton positif.",
    Rule.OUTRAGE_TOO_MILD: "Avec le sentiment outrage_critique, la gravité est d'au moins {low}.",
    Rule.GRAVITY_RANGE: "Avec le sentiment {sentiment}, la gravité va de {low} à {high}.",
    Rule.TOO_MANY_WARNINGS: f"Un tweet ne devrait pas cumuler plus de {MAX_WARNINGS} avertissements.",
}


def flagged(flag: Status) -> list[str]:
    """The names of the rules that raise this flag."""
    return [rule.name for rule in Rule if rule.flag == flag]


def worst_flag(rules: Iterable[Rule]) -> Status:
    flags = {rule.flag for rule in rules}
    return "fail" if "fail" in flags else "warn" if "warn" in flags else "ok"
