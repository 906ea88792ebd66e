"""How a label is written for a model: a key, and a word for each value. Nothing outside a request sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.labels import ADAPTERS, CHOICES, VALUES, Label, Value, in_domain

_QUOTES = "\"'`«»“”‘ \u00a0\u202f"


@dataclass(frozen=True)
class Term:
    label: Label
    key: str
    values: tuple[Value, ...]
    words: tuple[Value, ...]
    """One for each value, in the same order."""

    @classmethod
    def of(cls, label: Label, key: str | None = None, words: Mapping[str, str] | None = None) -> Self:
        """Whatever is given no word keeps its name."""
        renamed = tuple((words or {}).get(str(value), value) for value in VALUES[label])
        return cls(label, key or label, VALUES[label], renamed)

    @cached_property
    def word_for(self) -> dict[Value, Value]:
        return dict(zip(self.values, self.words, strict=True))

    @property
    def schema(self) -> dict[str, Any]:
        """Enums, booleans and bounded integers only: servers' grammars mishandle the rest."""
        if self._is_text:
            return {"enum": list(self.words), "type": "string"}
        return ADAPTERS[self.label].json_schema()

    def value_of(self, given: Any) -> Value | None:
        """The value that a model means, if case, accents or quotes are all that it got wrong."""
        if isinstance(given, str):
            return self._meanings.get(plain(given))
        return given if not self._is_text and in_domain(self.label, given) else None

    @property
    def _is_text(self) -> bool:
        return self.label in CHOICES or self.label not in VALUES

    @cached_property
    def _meanings(self) -> dict[str, Value]:
        """A server that ignores the schema may answer with a value's own name."""
        spellings = (*zip(self.values, self.values, strict=True), *zip(self.words, self.values, strict=True))
        return {plain(str(spelling)): value for spelling, value in spellings}


def plain(text: str) -> str:
    return fold(text).strip(_QUOTES)
