"""The five labels, their values, and the agent that gives each.

A value is declared once, in `CATEGORIES`, `TYPES` or `SENTIMENTS`. Validation, the prompts, the rules, the charts, the
briefs and the tables of `docs/labels.md` all follow from there.
"""

import re
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

MIN_SCORE, MAX_SCORE = -10, 10


class Gravity(NamedTuple):
    """Where a useful tweet's score starts for a sentiment, and the range that it must stay in."""

    base: int
    low: int
    high: int

    def clamp(self, score: int) -> int:
        return min(max(score, self.low), self.high)


@dataclass(frozen=True)
class Choice:
    """One value of a label, with all that goes with it."""

    name: str
    _: KW_ONLY
    french: str
    """As the dashboard and the briefs show it."""
    prompt: str
    """Its definition for an LLM. Paid answers are kept by their prompt, so rewording it means paying again."""
    meaning: str
    """Its definition in the docs."""
    share: float = 0.01
    """Roughly how much of a support timeline has it, which the built-in labeller takes as its prior."""

    def __post_init__(self) -> None:
        # The name goes into SQL, addresses and a model's JSON as it is.
        if not re.fullmatch("[a-z][a-z0-9_]*", self.name):
            raise ValueError(f"{self.name!r} can't name a value: use a to z, digits and underscores")
        if self.share <= 0:
            raise ValueError(f"{self.name} needs a share above 0")


@dataclass(frozen=True, kw_only=True)
class Subject(Choice):
    colour: str
    """In charts. These are Okabe and Ito's, which colour-blind readers can tell apart."""
    vague: bool = False
    """Whether the checker warns of a `probleme` that has no better type."""


@dataclass(frozen=True, kw_only=True)
class Tone(Choice):
    gravity: Gravity

    def __post_init__(self) -> None:
        super().__post_init__()
        if not MIN_SCORE <= self.gravity.low <= self.gravity.base <= self.gravity.high <= MAX_SCORE:
            raise ValueError(f"{self.name} needs a base inside its range, and a range inside the scale")


CATEGORIES = (
    Choice(
        "probleme",
        french="Problème",
        share=0.75,
        prompt="il signale une chose concrète qui ne va pas pour lui, maintenant ou récemment, même sous forme de "
        "question. Aussi l'annonce officielle d'un incident.",
        meaning="reports a concrete thing that is wrong for the author now or recently, even when phrased as a "
        "question (\"plus d'internet, c'est normal ?\")",
    ),
    Choice(
        "question",
        french="Question",
        share=0.1,
        prompt="il demande une information ou une marche à suivre, sans signaler de défaut.",
        meaning="asks for information or how to do something, and reports no fault",
    ),
    Choice(
        "retour_client",
        french="Retour client",
        share=0.15,
        prompt="avis, remerciement, suggestion, coup de gueule général ou insulte sans cas concret. Aussi tout tweet "
        "sans intérêt pour le service client (publicité, actualité, blague, spam).",
        meaning="opinion, thanks, suggestion, or a general rant or insult with no concrete case",
    ),
)

TYPES = (
    Subject(
        "panne",
        french="Panne",
        share=0.5,
        colour="#d55e00",
        prompt="un service qui marchait est coupé, lent ou instable (internet, réseau ou couverture mobile, TV, "
        "téléphone, mail, application, box ou télécommande défectueuse) ; l'attente de sa réparation.",
        meaning="a service that worked is down, slow or unstable: internet, mobile network or coverage, TV, phone, "
        "mail, app, faulty box or remote; the wait for its repair",
    ),
    Subject(
        "facturation",
        french="Facturation",
        share=0.06,
        colour="#e69f00",
        prompt="facture, prélèvement, hausse de prix, frais, remboursement, dédommagement quand l'argent est la "
        "demande principale.",
        meaning="bills, debits, price rises, fees, refunds, compensation when money is the main request",
    ),
    Subject(
        "abonnement",
        french="Abonnement",
        share=0.14,
        colour="#0072b2",
        prompt="commande, refus d'éligibilité, première installation ou raccordement et leurs rendez-vous, "
        "déménagement, livraison de box ou de SIM, changement d'offre ou d'option, portabilité entrante, "
        "accès au compte.",
        meaning="ordering, eligibility refusal, first installation or connection and its appointments, moving house, "
        "delivery of box or SIM, changing offer or option, number porting in, account access",
    ),
    Subject(
        "resiliation",
        french="Résiliation",
        share=0.06,
        colour="#cc79a7",
        prompt="comment résilier, difficulté à le faire, frais ou retour du matériel ensuite, ou décision de partir "
        "comme message principal.",
        meaning="cancelling: asking how, trouble doing it, fees or equipment return after it, or a decision to leave "
        "as the main message",
    ),
    Subject(
        "information",
        french="Information",
        share=0.05,
        colour="#56b4e9",
        vague=True,
        prompt="demande sur les offres, les fonctions, la couverture, les chaînes, une date ou une démarche, sans "
        "rien qui aille mal.",
        meaning="asks about offers, features, coverage, channels, dates or a procedure, with nothing wrong",
    ),
    Subject(
        "autre",
        french="Autre",
        share=0.19,
        colour="#a6adb8",
        vague=True,
        prompt="le reste : assistance injoignable ou désagréable sans cause indiquée, fuite de données, démarchage, "
        "éloge ou critique générale, tweet sans intérêt pour le service client.",
        meaning="the rest: unreachable or rude support with no stated cause, data leak, cold calls, general praise or "
        "rant",
    ),
)

# From worst to best, with `mixte` beside `neutre`: ordered metrics rely on it.
SENTIMENTS = (
    Tone(
        "outrage_critique",
        french="Outrage critique",
        share=0.05,
        gravity=Gravity(9, 7, 10),
        prompt="insultes, accusation de vol ou d'arnaque, menace de poursuites, hurlements de rage.",
        meaning="insults, accusations of theft or fraud, legal threats, shouting rage",
    ),
    Tone(
        "tres_negatif",
        french="Très négatif",
        share=0.13,
        gravity=Gravity(7, 5, 9),
        prompt="forte colère ou détresse (« inadmissible », « honteux », « le pire »), départ définitif.",
        meaning='strong anger or distress: "inadmissible", "honteux", "le pire", leaving for good',
    ),
    Tone(
        "negatif",
        french="Négatif",
        share=0.3,
        gravity=Gravity(5, 3, 7),
        prompt="plainte nette, exaspération ou sarcasme mordant.",
        meaning="clear complaint, exasperation or biting sarcasm",
    ),
    Tone(
        "mecontent",
        french="Mécontent",
        share=0.22,
        gravity=Gravity(4, 2, 6),
        prompt="agacé, impatient ou déçu, mais mesuré.",
        meaning="annoyed, impatient or disappointed, but measured",
    ),
    Tone(
        "legerement_negatif",
        french="Légèrement négatif",
        share=0.18,
        gravity=Gravity(2, 1, 4),
        prompt="signalement poli ou factuel d'un problème, légère inquiétude.",
        meaning="polite or factual report of a problem, mild worry",
    ),
    Tone(
        "neutre",
        french="Neutre",
        share=0.08,
        gravity=Gravity(0, -1, 1),
        prompt="aucune émotion : simple question, actualité, publicité, annonce officielle, réponse type.",
        meaning="no feeling: plain question, news, advert, official notice, canned reply",
    ),
    Tone(
        "mixte",
        french="Mixte",
        share=0.01,
        gravity=Gravity(0, -3, 3),
        prompt="un vrai compliment et une vraie plainte à la fois.",
        meaning="real praise and real complaint together",
    ),
    Tone(
        "legerement_positif",
        french="Légèrement positif",
        share=0.01,
        gravity=Gravity(-2, -4, -1),
        prompt="approbation légère, intérêt amical.",
        meaning="mild approval, friendly interest",
    ),
    Tone(
        "positif",
        french="Positif",
        share=0.01,
        gravity=Gravity(-4, -6, -2),
        prompt="satisfaction ou remerciement nets.",
        meaning="clear satisfaction or thanks",
    ),
    Tone(
        "tres_positif",
        french="Très positif",
        share=0.01,
        gravity=Gravity(-6, -8, -4),
        prompt="enthousiasme.",
        meaning="enthusiasm",
    ),
)

Label = Literal["utile", "categorie", "sentiment", "type_probleme", "score_gravite"]
Value = bool | int | str
LabelSource = Literal["model", "rule", "debate", "human"]

LABELS: tuple[Label, ...] = get_args(Label)
FIRST_LABELS = LABELS[:4]  # A1 to A4 don't depend on each other; A5 reads their answers
AGENT: dict[Label, str] = {label: f"A{number}" for number, label in enumerate(LABELS, start=1)}
CHOICES: dict[Label, tuple[Choice, ...]] = {"categorie": CATEGORIES, "sentiment": SENTIMENTS, "type_probleme": TYPES}
VALUES: dict[Label, tuple[Value, ...]] = {
    "utile": (True, False),
    **{label: tuple(choice.name for choice in choices) for label, choices in CHOICES.items()},
    "score_gravite": tuple(range(MIN_SCORE, MAX_SCORE + 1)),
}
GRAVITY: dict[str, Gravity] = {tone.name: tone.gravity for tone in SENTIMENTS}

# A type checker can't read a Literal that is computed. Pydantic can, and holds the values.
if TYPE_CHECKING:
    Categorie = str
    Sentiment = str
    TypeProbleme = str
else:
    Categorie = Literal[VALUES["categorie"]]
    Sentiment = Literal[VALUES["sentiment"]]
    TypeProbleme = Literal[VALUES["type_probleme"]]
Score = Annotated[int, Field(ge=MIN_SCORE, le=MAX_SCORE)]

NOT_USEFUL_FORM: dict[Label, Value] = {"categorie": "retour_client", "type_probleme": "autre", "score_gravite": 0}
OPERATOR_REPLY: dict[Label, Value] = {"utile": False, "sentiment": "neutre", **NOT_USEFUL_FORM}


class Labels(BaseModel):
    """A whole set of labels that fits the labelling guide, as a person's decision must."""

    model_config = ConfigDict(frozen=True, strict=True)

    utile: bool = Field(description="Should the support team read it?")
    categorie: Categorie = Field(description="A problem, a question or an opinion.")
    sentiment: Sentiment = Field(description="The tone; irony counts as what it means.")
    type_probleme: TypeProbleme = Field(description="The root subject.")
    score_gravite: Score = Field(description="From -10 (delighted) to 10 (gravest), inside the sentiment's range.")

    @model_validator(mode="after")
    def _fits_the_guide(self) -> Self:
        if not self.utile:
            if any(getattr(self, label) != value for label, value in NOT_USEFUL_FORM.items()):
                form = ", ".join(f"{label}={value}" for label, value in NOT_USEFUL_FORM.items())
                raise ValueError(f"a tweet that is not useful has {form}")
            return self
        gravity = GRAVITY[self.sentiment]
        if gravity.clamp(self.score_gravite) != self.score_gravite:
            raise ValueError(f"with sentiment {self.sentiment}, score_gravite is {gravity.low} to {gravity.high}")
        return self


ADAPTERS: dict[Label, TypeAdapter[Any]] = {
    label: TypeAdapter(Labels.model_fields[label].rebuild_annotation()) for label in LABELS
}


def in_domain(label: Label, value: object) -> bool:
    """Strict: `1` is not `true`, and neither `"5"` nor `true` is a score."""
    try:
        ADAPTERS[label].validate_python(value, strict=True)
    except ValidationError:
        return False
    return True
