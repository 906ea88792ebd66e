"""A brief, and what each of its stages hands to the next."""

import hashlib
import json
from datetime import date, datetime, timedelta
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from freemind_dagster.domain.trends import ValueWeek

Status = Literal["draft", "approved", "rejected"]
Confidence = Literal["élevée", "moyenne", "faible"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Period(_Part):
    """A day, or a week from Monday to Sunday."""

    first: date
    last: date

    @classmethod
    def of(cls, day: date, *, week: bool = False) -> Self:
        first = day - timedelta(days=day.weekday() if week else 0)
        return cls(first=first, last=first + timedelta(days=6 if week else 0))

    @property
    def is_week(self) -> bool:
        return self.first != self.last

    @property
    def key(self) -> str:
        return f"{self.first:%G-W%V}" if self.is_week else self.first.isoformat()

    @property
    def days(self) -> list[date]:
        return list(map(date.fromordinal, range(self.first.toordinal(), self.last.toordinal() + 1)))

    @property
    def previous(self) -> Self:
        return self.of(self.first - timedelta(days=1), week=self.is_week)


class Figure(_Part):
    kind: Literal["figure"] = "figure"
    key: str
    text: str
    """What it counts."""
    value: float
    previous: float | None = None
    """In a weekly brief, the week before, when the export has it."""


class Series(_Part):
    kind: Literal["series"] = "series"
    key: str
    text: str
    values: list[int | None]
    """None for a day that the export doesn't cover."""


class Incident(_Part):
    kind: Literal["incident"] = "incident"
    key: str
    text: str
    title: str
    subject: str | None
    """What it is about, in a word or two, if it is no outage."""
    looks_like: str
    started_at: datetime
    ended_at: datetime
    authors: int
    peak_authors: int
    panne_share: float
    terms: list[str]
    places: list[str]
    place_authors: list[int]
    notice_id: str | None


class Quote(_Part):
    kind: Literal["quote"] = "quote"
    key: str
    text: str
    """The start of `full_text`, unchanged."""
    cut: bool
    tweet_id: str
    created_at: datetime
    gravity: int | None
    flags: list[str]
    reply_kind: str | None


class Sentence(_Part):
    """Prose by an LLM."""

    kind: Literal["sentence"] = "sentence"
    key: str
    text: str
    sources: list[str]
    """The keys of the items that it rests on."""


Item = Figure | Series | Incident | Quote | Sentence
_Kind = TypeVar("_Kind", bound=Item)


class Dropped(_Part):
    """It holds no tweet's text: a quotation that failed must not be passed on."""

    key: str
    what: str
    reason: str


class Evidence(_Part):
    """Extract fills `items`. Validate moves some to `dropped`, and a person some to `struck`."""

    period: Period
    missing_days: int
    previous_missing_days: int | None
    partial_days: int = 0
    """Days that have tweets, but not all of them: the feed from X missed a part, or they are thin and beside a gap."""
    coverage_notes: list[str]
    items: list[Item]
    dropped: list[Dropped] = []
    struck: list[Item] = []
    trends: list[ValueWeek] = []
    """In a week's brief, `motif` up to that week. Like the history, it rests on other weeks, and is not in `digest`."""

    def of_kind(self, kind: type[_Kind]) -> list[_Kind]:
        return [item for item in self.items if isinstance(item, kind)]

    @property
    def figures(self) -> dict[str, Figure]:
        return {figure.key: figure for figure in self.of_kind(Figure)}

    @property
    def digest(self) -> str:
        """Of all that the brief says about its period. A decision or prose holds only for the digest that it saw."""
        said = [item.model_dump(mode="json") for item in self.items if item.key != "history"]
        partial = [self.partial_days] if self.partial_days else []  # earlier decisions saw a digest without it
        return digest([self.period.key, self.missing_days, self.previous_missing_days, said, *partial])


class NextStep(_Part):
    action: str
    team: str
    deadline: str


class Synthesis(_Part):
    theme: str
    subject: str
    key_points: list[str]
    attention: list[str]
    next_steps: list[NextStep]
    confidence: Confidence
    confidence_reasons: list[str]


class Decision(_Part):
    status: Status
    reviewer: str
    at: datetime
    note: str
    digest: str


class Brief(_Part):
    status: Status
    decision: Decision | None
    """The last one. If the status is not its own, it has lapsed."""
    synthesis: Synthesis
    evidence: Evidence

    def shared(self) -> dict[str, Any]:
        """As JSON has it. What a person struck is named, not repeated."""
        whole = self.model_dump(mode="json")
        evidence = whole.pop("evidence") | {"struck": [item.key for item in self.evidence.struck]}
        if not self.evidence.period.is_week:
            del evidence["trends"]
        return {"period": evidence.pop("period"), **whole.pop("synthesis"), **whole, **evidence}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]
