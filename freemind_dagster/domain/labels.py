"""The five labels, their values, and the agent that gives each."""

from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

Categorie = Literal["probleme", "question", "retour_client"]
TypeProbleme = Literal["panne", "facturation", "abonnement", "resiliation", "information", "autre"]
# From worst to best, with `mixte` beside `neutre`: ordered metrics rely on it.
Sentiment = Literal[
    "outrage_critique",
    "tres_negatif",
    "negatif",
    "mecontent",
    "legerement_negatif",
    "neutre",
    "mixte",
    "legerement_positif",
    "positif",
    "tres_positif",
]
MIN_SCORE, MAX_SCORE = -10, 10
Score = Annotated[int, Field(ge=MIN_SCORE, le=MAX_SCORE)]

Label = Literal["utile", "categorie", "sentiment", "type_probleme", "score_gravite"]
Value = bool | int | str
LabelSource = Literal["model", "rule", "debate", "human"]

LABELS: tuple[Label, ...] = get_args(Label)
FIRST_LABELS = LABELS[:4]  # A1 to A4 don't depend on each other; A5 reads their answers
AGENT: dict[Label, str] = {label: f"A{number}" for number, label in enumerate(LABELS, start=1)}
VALUES: dict[Label, tuple[Value, ...]] = {
    "utile": (True, False),
    "categorie": get_args(Categorie),
    "sentiment": get_args(Sentiment),
    "type_probleme": get_args(TypeProbleme),
    "score_gravite": tuple(range(MIN_SCORE, MAX_SCORE + 1)),
}


class Gravity(NamedTuple):
    """Where a useful tweet's score starts for a sentiment, and the range that it must stay in."""

    base: int
    low: int
    high: int

    def clamp(self, score: int) -> int:
        return min(max(score, self.low), self.high)


GRAVITY: dict[str, Gravity] = {
    "outrage_critique": Gravity(9, 7, 10),
    "tres_negatif": Gravity(7, 5, 9),
    "negatif": Gravity(5, 3, 7),
    "mecontent": Gravity(4, 2, 6),
    "legerement_negatif": Gravity(2, 1, 4),
    "neutre": Gravity(0, -1, 1),
    "mixte": Gravity(0, -3, 3),
    "legerement_positif": Gravity(-2, -4, -1),
    "positif": Gravity(-4, -6, -2),
    "tres_positif": Gravity(-6, -8, -4),
}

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
