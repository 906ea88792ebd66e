"""Labels, rules, numbers and dates as the dashboard words them."""

from collections.abc import Mapping
from datetime import date, datetime

from freemind_dagster.domain.labels import Label, Labels, Value
from freemind_dagster.domain.rules import Rule
from freemind_dagster.domain.tweet import DAY_ZONE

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
_ACCENTED = {
    "probleme": "problème",
    "resiliation": "résiliation",
    "tres": "très",
    "negatif": "négatif",
    "mecontent": "mécontent",
    "legerement": "légèrement",
}
NOTHING = "—"


def value(answer: Value | None) -> str:
    """A label's value: `tres_negatif` is "Très négatif"."""
    if answer is None:
        return NOTHING
    if isinstance(answer, bool):
        return "Oui" if answer else "Non"
    return " ".join(_ACCENTED.get(word, word) for word in str(answer).split("_")).capitalize()


def number(amount: float | None, decimals: int = 0) -> str:
    return NOTHING if amount is None else f"{amount:,.{decimals}f}".replace(",", "\u202f").replace(".", ",")


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share * 100:.0f}\u00a0%"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{number(count)} {singular if count < 2 else plural or singular + 's'}"


def day(when: date) -> str:
    return f"{when:%d/%m/%Y}"


def moment(when: datetime) -> str:
    return f"{when.astimezone(DAY_ZONE):%d/%m/%Y à %H:%M}"


def changes(labels: Mapping[Label, Value]) -> str:
    return ", ".join(f"{LABEL[label]} : {value(answer)}" for label, answer in labels.items())


def summary(labels: Labels | None) -> str:
    if labels is None:
        return "retour aux étiquettes du modèle"
    if not labels.utile:
        return f"non utile, {value(labels.sentiment).lower()}"
    words = ", ".join(map(value, (labels.categorie, labels.type_probleme, labels.sentiment)))
    return f"{words.lower()}, gravité {labels.score_gravite}"
