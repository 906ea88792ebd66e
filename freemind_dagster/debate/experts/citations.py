"""Whether a quotation is really in its source."""

import re
import unicodedata
from collections.abc import Sequence

from freemind_dagster.debate.entries import Citation, Source
from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.text import decode

_ELLIPSIS = re.compile(r"…|\.\.\.")
_QUOTED = re.compile(r"«([^«»]*)»|“([^“”]*)”|\"([^\"]*)\"")
# Fewer words in quotation marks are more often a term or irony than a quotation.
_FEWEST_WORDS = 4


def verify(
    claimed: Sequence[tuple[str, str]], argument: str, sources: Sequence[Source], said: Sequence[str]
) -> list[Citation]:
    """`claimed` pairs a source's ref with a quotation. The argument may also quote any source, or what was `said`."""
    texts = {source.ref.lower(): source.text for source in sources}
    citations = [
        Citation(source=ref, quote=quote, found=is_in(quote, texts.get(ref.strip("[] ").lower(), "")))
        for ref, quote in claimed
        if _tokens(_ELLIPSIS.sub(" ", quote))
    ]
    for quote in map("".join, _QUOTED.findall(argument)):
        if len(quote.split()) >= _FEWEST_WORDS and not any(is_in(quote, text) for text in (*texts.values(), *said)):
            citations.append(Citation(source=None, quote=quote.strip(), found=False))
    return citations


def is_in(quote: str, text: str) -> bool:
    """Word for word, whatever the case, accents and punctuation. An ellipsis may stand for some words."""
    rest = f" {_tokens(text)} "
    for fragment in filter(None, map(_tokens, _ELLIPSIS.split(quote))):
        _, found, rest = rest.partition(f" {fragment} ")
        if not found:
            return False
        rest = " " + rest
    return True


def _tokens(text: str) -> str:
    plain = fold(unicodedata.normalize("NFKC", decode(text))).replace("œ", "oe")
    signs = re.findall(r"\w+|\S", plain)
    return " ".join(sign for sign in signs if len(sign) > 1 or unicodedata.category(sign)[0] in "LNS")
