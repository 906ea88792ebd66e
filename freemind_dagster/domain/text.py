"""Reading a tweet's text. `full_text` itself is never changed."""

import html
import re

_ESCAPED_BREAK = re.compile(r"\\[nr]")
_HUGE_REFERENCE = re.compile(r"&#\d{8,}")
_RETWEET = re.compile(r"RT @(\w+):")


def retweeted_handle(text: str) -> str | None:
    """The author named by a retweet's `RT @handle:` prefix."""
    prefix = _RETWEET.match(text)
    return prefix[1] if prefix else None


def decode(text: str) -> str:
    """The text as its author saw it: exports write a line break as `\\n`, and `&` as `&amp;`."""
    # No character has so long a number, and html.unescape raises on one of thousands of digits.
    return html.unescape(_HUGE_REFERENCE.sub("\ufffd", _ESCAPED_BREAK.sub("\n", text)))
