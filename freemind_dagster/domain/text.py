"""Reading a tweet's text. `full_text` itself is never changed."""

import html
import html.entities
import json
import re
from collections.abc import Mapping
from typing import Any

from freemind_dagster.domain.tweet import REPAIRED

_ESCAPED_BREAK = re.compile(r"\\[nr]")
# A reference ends in a semicolon: `html.unescape` alone would take the `&reg` of a link's `&reglages` for one.
_REFERENCE = re.compile(r"&(?:#\d+|#[xX][0-9a-fA-F]+|[A-Za-z][A-Za-z0-9]{1,31});")
# How the UTF-8 of an accent, a punctuation mark or an emoji starts, once read as Windows-1252, Latin-1 or Mac Roman.
MOJIBAKE = re.compile("[ÃÂÅ][^A-Za-z]|â[^a-z ]|ð[Ÿ\x9f]|ï¸|√[©®†ß™¥¢â]|‚Ä")
# Its first characters alone, which are several times quicker to look for.
_MOJIBAKE_START = re.compile("[ÃÂÅâðï√‚]")
_RETWEET = re.compile(r"RT @(\w+):")


def retweeted_handle(text: str) -> str | None:
    """The author named by a retweet's `RT @handle:` prefix."""
    prefix = _RETWEET.match(text)
    return prefix[1] if prefix else None


def repair(text: str) -> str:
    """UTF-8 that was opened in another encoding and saved again, put right. Any other text is left as it is."""
    if text.isascii() or not (_MOJIBAKE_START.search(text) and MOJIBAKE.search(text)):
        return text
    import ftfy

    return ftfy.fix_encoding(text)


def has_escaped_break(text: str) -> bool:
    return "\\" in text and _ESCAPED_BREAK.search(text) is not None


def keep_backslashes(text: str) -> str:
    """A text in which `\\n` is no line break, spelt so that `decode` gives it back."""
    return _ESCAPED_BREAK.sub(lambda found: "&#92;" + found[0][1], text)


def decode(text: str) -> str:
    """The text as its author saw it: exports write a line break as `\\n`, and `&` as `&amp;`."""
    text = repair(_ESCAPED_BREAK.sub("\n", text))
    return _REFERENCE.sub(_character, text) if "&" in text else text


def readable(row: Mapping[str, Any]) -> str:
    """The decoded text of a row of the tables, from its repaired copy if it has one."""
    extra = row.get("extra") or {}
    return decode((json.loads(extra) if isinstance(extra, str) else extra).get(REPAIRED) or row["full_text"])


def _character(found: re.Match[str]) -> str:
    if found[0][1] != "#":
        return html.entities.html5.get(found[0][1:], found[0])
    # No character has so long a number, and html.unescape raises on one of thousands of digits.
    return html.unescape(found[0]) if len(found[0]) <= 10 else "\ufffd"
