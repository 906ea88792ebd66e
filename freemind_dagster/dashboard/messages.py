"""The pipeline's errors and warnings, in French.

They reach the pages as English text, often long after they were raised: from the journal, a transcript or a run's
log. So `messages.toml` knows each by its words.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError

_LINE = re.compile(r"\bline (\d+): ")
_ROWS = re.compile(r" \((?P<count>[\d,]+) rows?, (?:first )?at line (?P<line>\d+)(?:: (?P<example>.*))?\)\.$")
_FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z]|`")


class Refusal(InputError):
    """Raised by a page, and so already in French."""


@cache
def catalogue() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))


@cache
def _patterns() -> dict[re.Pattern[str], str]:
    return {
        re.compile("(.{0,2000}?)".join(map(re.escape, english.split("{}")))): words
        for english, words in catalogue().items()
    }


def translated(message: str) -> str | None:
    rows = _ROWS.search(message)
    text = message[: rows.start()] if rows else message
    matches = [(match, words) for pattern, words in _patterns().items() if (match := pattern.search(text))]
    if not matches:
        return None
    # A message may go on to quote another, or a piece of the user's file.
    match, words = min(matches, key=lambda pair: (pair[0].start(), -pair[0].end()))
    sentence = words.format(*(translated(part) or part for part in match.groups()))
    if line := _LINE.search(text, 0, match.start()):
        return f"Ligne {line[1]}. {sentence}"
    if rows:
        count, example = int(rows["count"].replace(",", "")), f" : {rows['example']}" * bool(rows["example"])
        where = f"{french.counted(count, 'ligne')}, dès la ligne" if count > 1 else "Ligne"
        return f"{sentence} {where} {rows['line']}{example}."
    return sentence


def in_french(message: object) -> str:
    """One that the catalogue lacks still gives its cause, but not its advice for the command line."""
    if isinstance(message, Refusal):
        return str(message)
    text = str(message).removeprefix("Error: ").removeprefix("Warning: ")
    if known := translated(text):
        return known
    cause = " ".join(part for part in re.split(r"(?<=\.)\s+", text) if not _FOR_A_TERMINAL.search(part))
    return "À signaler à la personne qui administre FreeMind" + (f" (message d’origine) : {cause}" if cause else ".")
