"""An alert holds a reason and a link. It has no handle and no word of a tweet, since `forget` can't reach it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal
from urllib.parse import urlencode

Kind = Literal["safety", "incident", "failed_run", "quiet_feed", "late_case", "brief"]
"""In the order in which they are sent."""

# Counted back from the newest tweet rather than from the clock, since an export arrives after the fact.
RECENT = timedelta(days=7)


@dataclass(frozen=True)
class Alert:
    kind: Kind
    key: str
    """The same at each look, for as long as it is the same news."""
    title: str
    reason: str
    link: str
    """From the dashboard's address."""
    tweet_id: str | None = None
    """When this tweet is forgotten, so is the record of the alert."""
    marks: Mapping[str, object] = field(default_factory=dict)
    """Recorded with it, to know it again when its id has changed."""


def link(page: str, **query: str) -> str:
    return f"/{page}?{urlencode(query)}".removesuffix("?")
