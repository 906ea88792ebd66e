"""The brand whose tweets are labelled, and its competitors.

The models, prompts and word lists that ship are written for Free. For another brand, tweets are reworded for the
models, and the prompts and lists for the tweets. Neither needs any training.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

NAME = "Free"
ACCOUNTS = ("Freebox", "free", "GroupeIliad", "FreeFoot", "OQEEbyFree")
COMPETITORS = ("SFR", "Orange", "Bouygues", "Sosh")

_LETTER = r"[^\W\d_]"
_PRODUCT = "(?:box|mobile|telecom|fibre|pro|tv|wifi)"
_LEFT_OUT = re.compile(r"\s+(?:t[eé]l[eé]coms?|france)$", re.IGNORECASE)
_IN_A_LIST = re.compile("free(?!lance|z)")


@dataclass(frozen=True)
class Brand:
    names: tuple[str, ...] = (NAME,)
    """Its name, then any other that customers give it or its products."""
    competitors: tuple[str, ...] = COMPETITORS
    accounts: tuple[str, ...] = ()
    """Its handles in lower case, which need not hold its name."""

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def key(self) -> str:
        """All that shapes `as_free`. Empty when that changes no text."""
        if self._own == ["free"] and not self._rivals:
            return ""
        return "|".join(",".join(sorted(part)) for part in (self._own, self._rivals, self._handles))

    def as_free(self, text: str) -> str:
        """A decoded tweet, as its author would have written it to Free."""
        return self._pattern.sub(self._replaced, text) if self.key else text

    def named(self, text: str) -> str:
        """One of FreeMind's own texts, such as a prompt, about this brand."""
        if self.name == NAME:
            return text
        handle = "@" + re.sub(r"\W", "", self.name)
        return re.sub(rf"(@(?i:{NAME})\w*)|\b{NAME}\b", lambda found: handle if found[1] else self.name, text)

    def reworded(self, entry: str) -> str:
        """An entry of a shipped word list, about this brand."""
        words = ("|".join(new for old in word.split("|") for new in self._options(old)) for word in entry.split())
        return " ".join(word or "sfr" for word in words) if self.key else entry

    def _options(self, option: str) -> Iterator[str]:
        """In a list, a hyphen stands for any space or none."""
        stem = option.rstrip("*")
        if _IN_A_LIST.search(option):
            yield from (_IN_A_LIST.sub(name.replace(" ", "-"), option) for name in self._own)
        elif stem not in self._own:
            yield option
        if stem == "sfr":
            yield from (name.replace(" ", "-") + option[len(stem) :] for name in self._rivals)

    @cached_property
    def _own(self) -> list[str]:
        return _spellings(self.names)

    @cached_property
    def _rivals(self) -> list[str]:
        """Those that the models don't know as such. To any other brand, Free is one."""
        known = {*self._own, *_spellings(COMPETITORS)}
        return [name for name in _spellings((*self.competitors, NAME)) if name not in known]

    @cached_property
    def _handles(self) -> list[str]:
        known = _spellings(ACCOUNTS)
        names = [name.replace(" ", "") for name in self._own]
        return [one for one in self.accounts if one not in known and not any(name in one for name in names)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?P<tag>[@#]\w+)|{self._names(in_tag=False)}", re.IGNORECASE)

    @cached_property
    def _in_tags(self) -> re.Pattern[str]:
        return re.compile(self._names(in_tag=True), re.IGNORECASE)

    def _names(self, *, in_tag: bool) -> str:
        own = "|".join(_name_pattern(name, in_tag=in_tag, own=True) for name in self._own)
        rivals = "|".join(_name_pattern(name, in_tag=in_tag, own=False) for name in self._rivals)
        return f"(?P<own>{own})|(?P<rival>{rivals or '(?!)'})"

    def _replaced(self, found: re.Match[str]) -> str:
        if found.lastgroup == "tag":
            is_account = found[0][0] == "@" and found[0][1:].lower() in self._handles
            return "@free" if is_account else self._in_tags.sub(self._replaced, found[0])
        if found.lastgroup == "rival":
            return "sfr"
        # Capitals tell of anger, unless the name is always written so.
        return "FREE" if found[0].isupper() and not self.name.isupper() else "free"


FREE = Brand()


def _spellings(names: tuple[str, ...]) -> list[str]:
    """In lower case, with and without accents and a last word that people leave out. The longest come first."""
    written = {
        " ".join(re.findall(r"[^\W_]+", one.lower())) for name in names for one in (name, _LEFT_OUT.sub("", name))
    }
    plain = {re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name)) for name in written}
    return sorted((written | plain) - {""}, key=lambda name: (-len(name), name))


def _name_pattern(name: str, *, in_tag: bool, own: bool) -> str:
    """A name counts inside a word as far as chance can't have put it there: RED is not in `vendredi` or `@fred`."""
    letters, short = r"[\W_]{0,3}".join(name.split()), len(name) < 4
    if (len(name) > 2 and not re.search("[aeiouy]", name)) or (in_tag and not short):
        return letters
    if in_tag or (own and not short):
        return f"(?<!{_LETTER}){letters}"
    return f"(?<!{_LETTER}){letters}(?={_PRODUCT}?(?!{_LETTER}))"
