"""A text file's encoding, and its lines."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import is_damaged
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.table import reading

_CHUNK, _CHUNKS_SAMPLED = 1024, 128
_CODE_PAGES = {"cp1252": "Windows-1252", "mac-roman": "Mac Roman", "cp850": "DOS 850"}
_CERTAIN = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16": "UTF-16", "utf-32": "UTF-32"}
_GUESSED = {"utf-16-le": "UTF-16", "utf-16-be": "UTF-16", **_CODE_PAGES}
# The library tries every language, so a lone accent fits any code page. A rare one must show some French.
_FRENCH = frozenset("éèêç’")

_LONGEST_LINE = 4 * (limits.ROW_SIZE + 1)  # bytes: over the limit, whatever its characters
# Once split, tiny lines take many times their size. One part in so many of a passage tells whether it has too many.
_MOST_LINES, _SAMPLED = 200_000, 100
_MARKS = re.compile(rb"\A(?:\xef\xbb\xbf)+")
_CUT_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")
# "CAFÉ…" in Windows-1252 is also valid UTF-8, for a rare letter. Accents, punctuation and emoji are no such accident.
_SURELY_UTF8 = re.compile("[\xa0-\u017f\u2000-\u27bf\ufe0f\ufeff\U00010000-\U0001ffff]|[\u0370-\ud7ff]{2}")

# Bytes that can't be decoded become half a character, and the row that holds them is rejected.
codecs.register_error("freemind-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def read_text(path: Path) -> str:
    """A whole document, with its own line ends. Raises InputError if it can't be read, or is not all text."""
    with reading(str(path)):
        text = "".join(TextFile(path, str(path)).lines())
    if is_damaged(text) or "\0" in text:
        raise InputError(f"{path} holds bytes that are not text. Save it again as UTF-8.")
    return text


class TextFile:
    """Decodes a file as `encoding`, or else in the one encoding that it is found to have."""

    def __init__(self, path: Path, name: str, encoding: str | None = None, *, packed: bool = False) -> None:
        self._path, self._name, self._detected, self._packed = path, name, encoding is None, packed
        with self._bytes() as file:
            codec = _detect(file) if encoding is None else encoding
        try:
            "a".encode(codec)
        except LookupError:
            raise InputError(f"{name}: {codec!r} is not an encoding. Give one such as utf-8 or cp1252.") from None
        self._codec = codecs.lookup(codec).name
        self.encoding = (_CERTAIN | _GUESSED).get(self._codec, self._codec.upper())
        self.guessed = self._detected and self._codec in _GUESSED
        self.is_8_bit = self._codec in _CODE_PAGES

    def lines(self, longest: int = limits.ROW_SIZE + 1, *, checked: bool = True) -> Iterator[str]:
        """Lines with their own ends. One over `longest` characters comes in pieces."""
        errors = "freemind-mark" if self.encoding in ("UTF-16", "UTF-32") else "surrogateescape"
        with io.TextIOWrapper(self._bytes(), self._codec, errors, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, longest), "")):
                if checked and self._detected and not line.isascii() and self._is_foreign(line):
                    raise self._mixed()
                yield line if number else line.lstrip("\ufeff")

    def passages(self, size: int) -> Iterator[bytes]:
        """The same lines in UTF-8, about `size` bytes at a time. Most need never be decoded: `split` does it."""
        if self.encoding != "UTF-8":
            passage = bytearray()
            for number, line in enumerate(self.lines(), 1):
                passage += line.encode(errors="surrogatepass")
                if len(passage) > size or number % _MOST_LINES == 0:
                    yield bytes(passage)
                    passage.clear()
            yield bytes(passage)
            return
        # Latin-1 keeps every byte, and only a text file ends its lines at a lone CR too.
        with io.TextIOWrapper(self._bytes(), "latin-1", newline="") as file:
            yield _MARKS.sub(b"", file.readline(_LONGEST_LINE).encode("latin-1"))
            while text := file.read(size // _SAMPLED) + file.readline(_LONGEST_LINE):
                if len(text) < size and max(map(text.count, "\r\n")) * _SAMPLED < _MOST_LINES:
                    text += file.read(size - size // _SAMPLED) + file.readline(_LONGEST_LINE)
                yield text.encode("latin-1")

    def split(self, passage: bytes) -> list[str]:
        errors = "surrogateescape" if self.encoding == "UTF-8" else "surrogatepass"
        lines = [line.decode(errors=errors) for line in passage.splitlines(keepends=True)]
        if self._detected and self.encoding == "UTF-8" and any(map(self._is_foreign, lines)):
            raise self._mixed()
        return lines

    def _bytes(self) -> BinaryIO:
        return cast(BinaryIO, gzip.open(self._path)) if self._packed else self._path.open("rb")

    def _is_foreign(self, line: str) -> bool:
        """Whether the line is in another encoding than the file, and so would be misread."""
        if self.is_8_bit:
            raw = line.encode(self._codec, "surrogateescape")
            # The first test is the quick one.
            return not raw.decode(errors="ignore").isascii() and bool(_SURELY_UTF8.search(raw.decode(errors="replace")))
        if self.encoding == "UTF-8" and is_damaged(line):
            return not _CUT_CHARACTER.search(line[-3:].encode(errors="surrogateescape"))
        return False

    def _mixed(self) -> InputError:
        with io.TextIOWrapper(self._bytes(), "utf-8", "surrogateescape") as file:
            number = 1
            while (piece := file.readline(limits.MIB)) and not is_damaged(piece):
                number += piece.endswith("\n")
        return Refused(
            f"{self._name}, line {number}: some bytes are not UTF-8, unlike others in the file: it mixes two "
            "encodings, or is damaged. Correct that line, or save each part again as UTF-8.",
            "encoding",
        )


def _detect(file: BinaryIO) -> str:
    """The library weighs only the start of what it is given, and a file's first accent may come at its very end."""
    import chardet

    head = file.read(_CHUNK)
    accented = (chunk for chunk in iter(partial(file.read, _CHUNK), b"") if not chunk.isascii())
    sample = _CUT_CHARACTER.sub(b"", b"".join([head, *islice(accented, _CHUNKS_SAMPLED)]))
    unlikely = {codec for codec in ("mac-roman", "cp850") if _FRENCH.isdisjoint(sample.decode(codec))}
    likely = [codec for codec in ("ascii", *_CERTAIN, *_GUESSED) if codec not in unlikely]
    found = chardet.detect(sample, include_encodings=likely, compat_names=False)["encoding"]
    return "utf-8" if found is None or found == "ascii" else found
