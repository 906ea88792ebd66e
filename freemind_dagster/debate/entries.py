"""What can happen in a debate. Each is one event of the journal, and the debate is nothing but their sequence."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field, TypeAdapter

from freemind_dagster.domain.labels import Label, Labels, Value
from freemind_dagster.rules.facts import Facts
from freemind_dagster.rules.findings import LabelSet, Ruling

SeatKey = Literal["expert_1", "expert_2", "expert_3", "judge"]
SEATS: tuple[SeatKey, ...] = get_args(SeatKey)
EXPERTS = SEATS[:3]

Strategy = Literal["debate", "vote"]
Origin = Literal["person", "budget", "comparison"]
Task = Literal["opening", "argument", "scores", "verdict", "clarification"]
Action = Literal["approve", "reject", "clarify", "more", "override"]
Ending = Literal["vote", "consensus", "stalled", "limit", "agreement", "disagreement", "third_round", "extra_round"]


class Source(BaseModel):
    """A text that may be cited."""

    ref: str
    kind: Literal["tweet", "guide", "document", "reviewed", "history"]
    title: str
    text: str


class Citation(BaseModel):
    source: str | None
    """None for words that the argument itself puts in quotation marks."""
    quote: str
    found: bool


class Entry(BaseModel):
    number: int = Field(0, exclude=True)
    """The event's id in the journal."""
    at: datetime = Field(datetime.min, exclude=True)  # noqa: DTZ901 - replaced as the entry is read


class Opened(Entry):
    type: Literal["opened"] = "opened"
    tweet_id: str
    author: str
    labels: dict[Label, Value | None]
    """The tweet's at the time."""
    facts: Facts
    flags: list[str]
    sources: list[Source]
    unread_files: list[str]
    tweets: list[str]
    """Every tweet that the models are shown, so that `forget` erases the debate with any of them."""
    strategy: Strategy
    most_rounds: int
    origin: Origin
    setup: str
    """A hash of the panel, the prompts and the tweet."""
    last_review: int

    @property
    def text(self) -> str:
        return self.sources[0].text


class Reply(Entry):
    """The outcome of one request."""

    seat: SeatKey
    model: str


class Speech(Reply):
    argument: str
    citations: list[Citation]

    @property
    def hallucinated(self) -> bool:
        return not all(citation.found for citation in self.citations)


class Statement(Speech):
    type: Literal["statement"] = "statement"
    round: int
    labels: LabelSet


class Scores(Reply):
    type: Literal["scores"] = "scores"
    given: dict[SeatKey, dict[str, float]]


class Judgement(Speech):
    """It becomes the verdict if the gate accepts it, and otherwise goes back to the judge."""

    type: Literal["judgement"] = "judgement"
    labels: LabelSet
    ruling: Ruling


class Clarification(Speech):
    type: Literal["clarification"] = "clarification"


class Unusable(Reply):
    type: Literal["unusable"] = "unusable"
    task: Task
    problem: str
    answered: bool
    """False when the server refused the request, which asking again would not change."""


class RoundEnded(Entry):
    type: Literal["round_ended"] = "round_ended"
    round: int
    agreement: float
    consensus: float | None
    ratings: dict[SeatKey, float]
    """The mean of the scores that each expert got."""
    ending: Ending | None


class Vote(Entry):
    type: Literal["vote"] = "vote"
    ballots: dict[SeatKey, LabelSet]
    weights: dict[SeatKey, float]
    labels: Labels


class Verdict(Entry):
    type: Literal["verdict"] = "verdict"
    labels: Labels
    summary: str | None
    """The judge's. None when the vote's labels stand in for a judgement."""
    ruling: Ruling


class Decision(Entry):
    type: Literal["decision"] = "decision"
    action: Action
    reviewer: str
    note: str | None = None
    labels: Labels | None = None


class Silence(Entry):
    """Nobody answered, so there is one more round."""

    type: Literal["silence"] = "silence"


class Parked(Entry):
    """Nobody is waited for any more: the verdict is left in the review queue."""

    type: Literal["parked"] = "parked"


class Stopped(Entry):
    type: Literal["stopped"] = "stopped"
    reviewer: str


class Interrupted(Entry):
    type: Literal["interrupted"] = "interrupted"
    cause: str


class Resumed(Entry):
    type: Literal["resumed"] = "resumed"


class Abandoned(Entry):
    """No expert gave a usable opening statement."""

    type: Literal["abandoned"] = "abandoned"


AnyEntry = (
    Opened
    | Statement
    | Scores
    | Judgement
    | Clarification
    | Unusable
    | RoundEnded
    | Vote
    | Verdict
    | Decision
    | Silence
    | Parked
    | Stopped
    | Interrupted
    | Resumed
    | Abandoned
)
ENTRY: TypeAdapter[AnyEntry] = TypeAdapter(Annotated[AnyEntry, Field(discriminator="type")])
