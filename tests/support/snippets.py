"""The code that a Markdown page shows, for tests that run it as printed."""

import re
import textwrap

# A block ends at a fence as long as the one that opened it, so that one block can show another.
_FENCED = re.compile(r"^ *(?P<fence>`{3,})(?P<language>[^\s`]*)[^\n`]*\n(?P<code>.*?)^ *(?P=fence)`* *$", re.M | re.S)


def snippets(page, language):
    """The page's fenced blocks of this language, in order. A page with none fails, as its test would prove nothing."""
    blocks = _FENCED.finditer(page.read_text(encoding="utf-8"))
    found = [textwrap.dedent(block["code"]) for block in blocks if block["language"] == language]
    assert found, f"{page.name} has no {language} block"
    return found
