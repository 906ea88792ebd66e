"""Which tweets to show or export. The same names serve in the dashboard's URL and as `freemind export`'s options."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from freemind_dagster.domain.declarations import Declarations
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import Categorie, LabelSource, Score, Sentiment, TypeProbleme
from freemind_dagster.domain.trace import Status
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.storage.queries import search
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

Params = dict[str, str]
_Text = Annotated[str, Field(max_length=200)]

_Pair = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*=[a-z0-9_]+$")]

LISTS = ("author_kind", "categorie", "type_probleme", "sentiment", "checker_status", "label_source")
_CONDITIONS = {
    "first": "day >= $first",
    "last": "day <= $last",
    "last_days": "day > (SELECT max(day) FROM daily_stats WHERE day <= today() + 1) - $last_days::INTEGER",
    "author": f"{HANDLE_KEY} = $author",
    "utile": "utile = $utile",
    "min_gravite": "score_gravite >= $min_gravite",
    "max_gravite": "score_gravite <= $max_gravite",
    **{name: f"list_contains(${name}::VARCHAR[], {name})" for name in LISTS},
}


class Filters(BaseModel):
    """Every filter that is set must hold. A list matches any of its values."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    first: date | None = Field(None, validation_alias="from", serialization_alias="from")
    last: date | None = Field(None, validation_alias="to", serialization_alias="to")
    last_days: int | None = Field(None, ge=1, le=36_500)
    author: _Text | None = None
    author_kind: tuple[Literal["customer", "operator", "incident"], ...] = ()
    utile: bool | None = None
    categorie: tuple[Categorie, ...] = ()
    type_probleme: tuple[TypeProbleme, ...] = ()
    sentiment: tuple[Sentiment, ...] = ()
    min_gravite: Score | None = None
    max_gravite: Score | None = None
    checker_status: tuple[Status, ...] = ()
    label_source: tuple[LabelSource, ...] = ()
    label: tuple[_Pair, ...] = ()
    """Values of declared labels, such as `motif=coupure`. Those of one label are a list."""
    search: _Text | None = None

    @classmethod
    def parse(cls, params: Mapping[str, str], declarations: Declarations = ()) -> Self:
        """From text, with lists separated by commas. Names that are no filter are passed over."""
        given = {name: text.strip() for name, text in params.items() if text.strip()}
        lists = {name: _split(given[name]) for name in LISTS if name in given}
        if "label" in given:
            lists["label"] = _pairs(given["label"], declarations)
        try:
            filters = cls.model_validate(given | lists)
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadFilter(str(problem["loc"][0]), f"{problem['input']!r}: {problem['msg']}") from None
        if filters.first and filters.last and filters.first > filters.last:
            raise BadFilter("from" if "from" in given else "first", f"{filters.first} is after {filters.last}")
        if None not in (low := filters.min_gravite, high := filters.max_gravite) and (low or 0) > (high or 0):
            raise BadFilter("min_gravite", f"{low} is above the maximum, {high}")
        return filters

    def params(self) -> Params:
        return {name: as_param(value) for name, value in self.model_dump(exclude_defaults=True).items()}

    def where(self) -> tuple[str, dict[str, Any]]:
        """A condition on `tweets_enriched`, and its parameters."""
        values = {name: value for name in _CONDITIONS if (value := getattr(self, name)) not in (None, ())}
        conditions = [_CONDITIONS[name] for name in values]
        for pair in self.label:
            name, _, value = pair.partition("=")
            if f"declared_{name}" not in values:
                conditions.append(f"list_contains($declared_{name}::VARCHAR[], {name})")
            values.setdefault(f"declared_{name}", []).append(value)
        if self.author:
            values["author"] = handle_key(self.author)
        if self.search:
            found, terms = search.condition(self.search)
            conditions.append(found)
            values |= terms
        return " AND ".join(conditions) or "true", values


class BadFilter(InputError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"--{name.replace('_', '-')} {cause}.")
        self.name = name


def as_param(value: object) -> str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ",".join(sorted(value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _split(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _pairs(text: str, declarations: Declarations) -> list[str]:
    """`motif=coupure,depart` is two pairs."""
    labels, name, pairs = {label.name: label for label in declarations}, "", []
    for item in filter(str.strip, text.split(",")):
        before, sign, written = item.rpartition("=")
        name = before.strip().lower() if sign else name
        if name not in labels:
            raise BadFilter("label", f"{item!r}: write NAME=VALUE, with a name among {', '.join(labels)}")
        if (value := labels[name].parse(written)) is None:
            raise BadFilter("label", f"{item!r}: choose from {', '.join(labels[name].names)}")
        pairs.append(f"{name}={value}")
    return list(dict.fromkeys(pairs))
