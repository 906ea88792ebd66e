"""Whether imported tweets are what the labeller is made for: sent to the brand, and in French."""

import re
from collections.abc import Iterator, Sequence

from freemind_dagster.domain.brand import Brand
from freemind_dagster.domain.text import decode

SAMPLE = 500
_FEWEST = 50
_HARDLY_ANY = 0.1
_MOSTLY_FOREIGN = 0.25
_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
# Common in French, and not words of its neighbours' languages.
_FRENCH = re.compile(
    r"\b[jc]['’]\w|[êûœ]|"
    r"\b(?:je|vous|votre|nous|est|et|pas|pour|avec|dans|chez|depuis|une|au|bonjour|merci|toujours|panne)\b"
)


def warnings(texts: Sequence[str], brand: Brand) -> Iterator[str]:
    """`texts` are a sample of customers' tweets. A few prove nothing."""
    if len(texts) < _FEWEST:
        return
    decoded = [decode(text) for text in texts]
    named = sum("free" in brand.as_free(text).lower() for text in decoded) / len(texts)
    if named < _HARDLY_ANY:
        yield (
            f"only {named:.0%} of these tweets name {brand.name}, and those that don't are often labelled as not "
            "useful. If they were sent to another brand, set brand, operator_accounts and competitors, and run again."
        )
    french = sum(bool(_FRENCH.search(_NOT_PROSE.sub(" ", text).lower())) for text in decoded) / len(texts)
    if french < _MOSTLY_FOREIGN:
        yield (
            f"only {french:.0%} of these tweets seem to be in French. The built-in labeller, the prompts and the word "
            "lists are made for French, so don't trust the labels before `freemind evaluate` has measured them."
        )
