"""Labels and rules as the dashboard words them."""

from collections.abc import Mapping

from freemind_dagster.domain.french import NOTHING, moment
from freemind_dagster.domain.labels import CHOICES, Label, Labels, Value
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.tweet import byline
from freemind_dagster.storage.rows import Row

LABEL: dict[Label, str] = {
    "utile": "Utile",
    "categorie": "Catégorie",
    "sentiment": "Sentiment",
    "type_probleme": "Type de problème",
    "score_gravite": "Gravité",
}
STATUS = {"ok": "Conforme", "warn": "Avertissement", "fail": "Échec"}
SOURCE = {"model": "Modèle", "rule": "Règle", "debate": "Débat", "human": "Relecture"}
AUTHOR_KIND = {"customer": "Clients", "operator": "Opérateur", "incident": "Comptes d’incidents"}
RULE = {
    Rule.INVALID_OUTPUT: "La réponse d’un agent est inutilisable.",
    Rule.NOT_USEFUL: "Un tweet non utile est classé retour client, autre, gravité 0.",
    Rule.MISSING_CATEGORY: "Le tweet est utile mais n’a pas de catégorie.",
    Rule.CONTEXT_INCIDENT: "Le contexte parle d’un incident, mais le type n’était pas panne.",
    Rule.INCIDENT_RETWEET: "C’est le retweet d’un compte d’incidents, mais la catégorie n’est pas problème.",
    Rule.PROBLEM_WITHOUT_TYPE: "Le tweet signale un problème sans type précis.",
    Rule.HAPPY_OUTAGE_QUESTION: "Une question sur une panne a un ton positif, peut-être ironique.",
    Rule.OUTRAGE_TOO_MILD: "Un outrage avait une gravité inférieure à 7.",
    Rule.GRAVITY_RANGE: "La gravité sortait de la plage de son sentiment.",
    Rule.TOO_MANY_WARNINGS: "Trois avertissements ou plus se cumulent.",
}
_NAMES: dict[Value, str] = {choice.name: choice.french for choices in CHOICES.values() for choice in choices}


def value(answer: Value | None) -> str:
    """A label's value: `tres_negatif` is "Très négatif"."""
    if answer is None:
        return NOTHING
    if isinstance(answer, bool):
        return "Oui" if answer else "Non"
    return _NAMES.get(answer, str(answer))


def signature(tweet: Row) -> str:
    """Who wrote it, and when. A table may name no author."""
    return f"{byline(tweet['screen_name'])} · {moment(tweet['created_at'])}"


def changes(labels: Mapping[Label, Value]) -> str:
    return ", ".join(f"{LABEL[label]} : {value(answer)}" for label, answer in labels.items())


def summary(labels: Labels | None) -> str:
    if labels is None:
        return "retour aux étiquettes du modèle"
    if not labels.utile:
        return f"non utile, {value(labels.sentiment).lower()}"
    words = ", ".join(map(value, (labels.categorie, labels.type_probleme, labels.sentiment)))
    return f"{words.lower()}, gravité {labels.score_gravite}"
