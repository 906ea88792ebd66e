"""What the Python API returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from freemind_dagster.domain.progress import counted


@dataclass(frozen=True, slots=True)
class LabelledText:
    """A text with its final labels, as `tweets_enriched` would have them. A label is None only under `fail`."""

    text: str
    utile: bool | None
    categorie: str | None
    sentiment: str | None
    type_probleme: str | None
    score_gravite: int | None
    confidence: float | None
    """None when the model server gives no log-probabilities."""
    checker_status: str
    service: str | None = None
    service_confidence: float | None = None
    motif: str | None = None
    motif_confidence: float | None = None

    @property
    def columns(self) -> list[str]:
        """Its attributes but `text`, with those of the home's own labels."""
        return [one.name for one in fields(self) if one.name != "text"]


LABELLED_COLUMNS = [one.name for one in fields(LabelledText) if one.name != "text"]


def labelled_text(values: Mapping[str, Any]) -> LabelledText:
    """What a home's own labels add are attributes like the others, for `asdict` and pandas too."""
    return _with_attributes(tuple(name for name in values if name not in ("text", *LABELLED_COLUMNS)))(**values)


@cache
def _with_attributes(names: tuple[str, ...]) -> type[LabelledText]:
    if not names:
        return LabelledText
    # pickle can't find this class by its name.
    methods = {
        "__reduce__": lambda self: (labelled_text, ({one.name: getattr(self, one.name) for one in fields(self)},))
    }
    added = [(name, Any, field(default=None)) for name in names]
    return make_dataclass(LabelledText.__name__, added, bases=(LabelledText,), namespace=methods, frozen=True)


@dataclass(frozen=True)
class DifferingCopies:
    """The duplicates of one import that are unlike the copy that was kept."""

    import_id: int
    tweets: int
    texts: int
    """How many differ in their text. The others do in their counts, date, author or links."""
    kept_from: Sequence[int]
    """The imports whose copies were kept."""

    def __str__(self) -> str:
        withdraw = f"`freemind sources withdraw {self.kept_from[0]}`"
        return (
            f"{counted(self.tweets, 'tweet')} of import {self.import_id} ({self.texts:,} in their text). "
            f"The first copy was kept. `freemind sources prefer {self.import_id}` makes the later file win"
            + (f"; so does {withdraw}, which takes all of the earlier one out." if len(self.kept_from) == 1 else ".")
        )


@dataclass(frozen=True)
class Summary:
    """What a run did, and what the home holds after it."""

    rows_read: int
    duplicates: int
    rejected: int
    days: int
    """The changed days that it worked on."""
    labelled: int
    """By the model; operator replies are `labelled_by_rule`."""
    labelled_by_rule: int
    restored: int
    """Tweets that got their paid labels back from the journal."""
    model: str
    usage: Mapping[str, float | None]
    """Requests, tokens and latency. Empty with the built-in labeller."""
    left_alone: int
    """Tweets that keep another labeller's labels, of which `stale` have a changed context."""
    stale: int
    waiting_days: int
    statuses: Mapping[str, int]
    """How many of the home's tweets are `ok`, `warn` and `fail`."""
    published: bool
    """Whether this run published. It doesn't when nothing has changed."""
    results: Path | None
    """The published file; None for a home with no tweets."""
    differing_copies: Sequence[DifferingCopies] = ()
    safety_flags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For `self_harm` and `violence`, the ids of the tweets so flagged on the days that it worked on, oldest first."""

    @property
    def tweets(self) -> int:
        return sum(self.statuses.values())
