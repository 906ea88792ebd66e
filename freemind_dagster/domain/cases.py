"""Cases: their states, and what makes one come before another."""

from typing import Literal, NamedTuple, get_args

Status = Literal["ouvert", "en_attente", "resolu"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Those that a person can set, from the least dealt with to the most."""
QUEUED = STATUSES[:2]
LAPSED = "expire"

Move = Literal["set", "split", "merge"]


class Sign(NamedTuple):
    points: int
    french: str
    unless: tuple[str, ...] = ()
    """The stronger signs that stand in its place."""


# Neither sentiment nor gravity counts: both follow the tone. The first two outweigh all the others together.
SIGNS = {
    "self_harm": Sign(1000, "risque pour la personne"),
    "violence": Sign(500, "menace de violence"),
    "hazard": Sign(60, "danger matériel pour des personnes"),
    "lifeline": Sign(55, "santé ou sécurité dépendant de la ligne"),
    "fraud": Sign(30, "victime d’une fraude"),
    "legal_step": Sign(30, "démarche juridique engagée"),
    "vulnerable": Sign(25, "personne vulnérable"),
    "livelihood": Sign(20, "travail ou études dépendant de la ligne"),
    "debt": Sign(18, "prélèvement indu ou recouvrement"),
    "left": Sign(12, "a résilié"),
    "chasing": Sign(10, "relances ou rendez-vous sans suite"),
    "exposed": Sign(8, "données personnelles en cause", ("fraud",)),
    "outage": Sign(8, "sans service"),
    "violent_words": Sign(4, "mots violents, à lire", ("violence",)),
    "legal": Sign(6, "parle d’un recours", ("legal_step",)),
    "churn": Sign(4, "parle de partir", ("left",)),
    "matter": Sign(4, "facture, intervention ou contrat en cause", ("debt", "chasing")),
    "problem": Sign(5, "problème signalé", ("outage",)),
    "comfort": Sign(3, "gêne de confort", ("outage", "problem")),
    "question": Sign(2, "question posée", ("outage", "problem", "comfort")),
}
# These open a case even if a model found the tweet not useful.
GRAVE_SIGNS = ("hazard", "lifeline", "fraud", "legal_step", "debt")
# The values of `motif` that give the sign `matter`: they can't be settled by a restart.
MATTERS = ("technicien", "raccordement", "livraison", "prelevement", "remboursement", "apres_resiliation")
PRESS, SETTLED = "press", "settled"
# Either takes all of a case's points away, unless somebody is in danger.
MUTING = {PRESS: "compte de presse ou de suivi des pannes", SETTLED: "le client dit que c’est réglé : à clore"}
NO_HARM_FRENCH = "aucun préjudice exprimé"
# The word lists of flags.toml that only cases read.
WORDED_SIGNS = (
    "hazard",
    "lifeline",
    "fraud",
    "legal_step",
    "livelihood",
    "debt",
    "left",
    "chasing",
    "exposed",
    "outage",
)
WORD_LISTS = (*WORDED_SIGNS, "money", "hyperbole", "threat", "comfort", *MUTING)

Scale = dict[int, int]
"""The points from each threshold on."""
DAYS_WITHOUT_SERVICE: Scale = {1: 4, 3: 10, 7: 18, 14: 26, 30: 34}
DAYS_OF_TROUBLE: Scale = {3: 2, 7: 6, 21: 9}
EUROS: Scale = {20: 6, 50: 14, 100: 22, 250: 30, 1000: 45}
DAYS_OF_CONTACT: Scale = {2: 5, 3: 10, 5: 15}
DAYS_WAITED: Scale = {1: 3, 3: 6, 7: 9}


class Urgency(NamedTuple):
    least_harm: int
    hours: int
    """From the first unanswered tweet to the deadline."""


URGENT = "urgente"
URGENCIES = {URGENT: Urgency(55, 2), "haute": Urgency(25, 8), "normale": Urgency(3, 24), "basse": Urgency(0, 72)}
