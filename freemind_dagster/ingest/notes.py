"""What the reader tells the user about a file: warnings and rejected rows."""

from freemind_dagster.domain.tweet import LongRejectedRow, RejectedRow

_MOST_NOTES = 50
_CONTENT_CHARACTERS = 200


class BadRow(Exception):
    """This row can't be read, for the reason given. The others can."""


class Notes:
    """Warnings. One that concerns rows is given once, with their count and the first of them."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._firsts: dict[str, str] = {}

    def add(self, sentence: str, line: int | None = None, example: str | None = None) -> None:
        """`sentence` has no full stop, and holds nothing that changes from row to row."""
        if sentence in self._counts:
            self._counts[sentence] += 1
        elif len(self._counts) < _MOST_NOTES:
            self._counts[sentence] = 1
            if line is not None:
                self._firsts[sentence] = f"line {line}" if example is None else f"line {line}: {quoted(example)}"

    def sentences(self) -> list[str]:
        return [f"{sentence}{self._where(sentence)}." for sentence in self._counts]

    def _where(self, sentence: str) -> str:
        first, count = self._firsts.get(sentence), self._counts[sentence]
        if first is None:
            return ""
        return f" (1 row, at {first})" if count == 1 else f" ({count:,} rows, first at {first})"


def quoted(text: str) -> str:
    """A short piece of a file, fit for a message: control characters are written as escapes."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def storable(text: str) -> str:
    """The text with `?` for each half character, which UTF-8 can't hold."""
    return text.encode(errors="replace").decode()


def is_damaged(text: str) -> bool:
    """Whether the text holds half a character, or the mark of a byte that could not be decoded."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return True
    return False


def rejected(line: int, reason: str, content: str) -> RejectedRow:
    start = storable(content[:_CONTENT_CHARACTERS].rstrip("\r\n"))
    if len(content) > _CONTENT_CHARACTERS:
        return LongRejectedRow(line=line, reason=reason, content=start, full_text=storable(content))
    return RejectedRow(line=line, reason=reason, content=start)
