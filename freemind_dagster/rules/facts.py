"""What the checker needs to know about a tweet's context."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from freemind_dagster.domain.text import decode, retweeted_handle
from freemind_dagster.domain.tweet import Accounts, handle_key

_INCIDENT_WORDING = re.compile(r"(?=[pir])\b(?:pannes?|incidents?|ruptures?\s+(?:de\s+)?fibres?)\b", re.IGNORECASE)


class Facts(NamedTuple):
    incident_wording: bool = False
    """In the parent, or in a reference by an incident account."""
    incident_author: bool = False
    """The parent or a reference is by an incident account."""
    incident_retweet: bool = False


def has_incident_wording(text: str | None) -> bool:
    if not text:
        return False
    lowered = text.lower()
    may_have = "panne" in lowered or "incident" in lowered or "rupture" in lowered or "&#" in lowered  # saves decoding
    return may_have and _INCIDENT_WORDING.search(decode(text)) is not None


def facts_of(
    accounts: Accounts,
    *,
    full_text: str = "",
    ctx_before: str | None = None,
    parent_author: str | None = None,
    retweeted_author: str | None = None,
    ref_authors: Sequence[str] | None = None,
    ref_texts: Sequence[str] | None = None,
) -> Facts:
    wording, by_announcer = has_incident_wording(ctx_before), _announces(accounts, parent_author)
    if ref_authors or ref_texts:
        references = zip(ref_authors or (), ref_texts or (), strict=True)
        notices = [text for author, text in references if _announces(accounts, author)]
        wording, by_announcer = wording or any(map(has_incident_wording, notices)), by_announcer or bool(notices)
    retweet = _announces(accounts, retweeted_author) or _announces(accounts, full_text and retweeted_handle(full_text))
    return Facts(wording, by_announcer, retweet)


def _announces(accounts: Accounts, author: str | None) -> bool:
    return handle_key(author) in accounts.incident if author else False
