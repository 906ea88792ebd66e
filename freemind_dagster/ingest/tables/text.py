"""A text file's encoding, and its lines."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, is_damaged

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NAMES = {"cp1252": "Windows-1252", "mac-roman": "Mac Roman", "cp850": "DOS 850"}
_ENOUGH_EVIDENCE = 2000

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CUT_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}\\Z")
_WHOLE_CHARACTER = re.compile("[^\x00-\x7f\udc80-\udcff]")
# "CAFÉ…" in Windows-1252 is also valid UTF-8, for a rare letter. Accents, punctuation and emoji are no such accident.
_SURELY_UTF8 = re.compile("[\xa0-\xffŒœ\u2000-\u27bf\U0001f000-\U0001faff]|[\u0370-\ud7ff]{2}")

# Bytes that can't be decoded become half a character, and the row that holds them is rejected.
codecs.register_error("freemind-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class TextFile:
    """Decodes UTF-8, UTF-16, UTF-32 or an 8-bit encoding, and files in which rows of two encodings were joined."""

    def __init__(self, path: Path, head: bytes) -> None:
        self._path = path
        declared = next((codec for bom, codec in _BOMS if head.startswith(bom)), None)
        self._codec = declared or _wide_codec(head) or _narrow_codec(path)
        self.encoding = _NAMES.get(self._codec, self._codec.upper().removesuffix("-LE").removesuffix("-BE"))
        self.guessed = declared is None and self._codec != "utf-8"
        self.is_8_bit = self._codec in _NAMES

    def lines(self, notes: Notes, longest: int = limits.ROW_SIZE + 1) -> Iterator[str]:
        """Lines with their own ends. One over `longest` characters comes in pieces."""
        wide = self._codec.startswith(("utf-16", "utf-32"))
        codec, errors = (self._codec, "freemind-mark") if wide else ("utf-8", "surrogateescape")
        with self._path.open(encoding=codec, errors=errors, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
                if not line.isascii():
                    if number == 1:
                        line = line.lstrip("\ufeff")
                    if self.is_8_bit:
                        line = self._from_8_bit(line, number, notes)
                    elif not wide and is_damaged(line):
                        line = _repaired(line, number, notes)
                yield line

    def _from_8_bit(self, line: str, number: int, notes: Notes) -> str:
        if not is_damaged(line) and _SURELY_UTF8.search(line):
            notes.add(f"Some rows are in UTF-8, unlike the others in {self.encoding}, and were read as such", number)
            return line
        return _decoded(line, self._codec)


def _decoded(line: str, codec: str) -> str:
    return line.encode(errors="surrogateescape").decode(codec, "surrogateescape")


def _repaired(line: str, number: int, notes: Notes) -> str:
    """A line with stray bytes in a UTF-8 file is Windows-1252, unless it is damaged UTF-8."""
    if _SURELY_UTF8.search(line) or _CUT_CHARACTER.search(line[-3:]):
        return line
    notes.add("Some rows are not in UTF-8, unlike the others: Windows-1252 was guessed for them", number)
    return _decoded(line, "cp1252")


def _wide_codec(head: bytes) -> str | None:
    """UTF-16 with no mark: a header's letters have a zero in every other byte."""
    even, odd = head[:200:2], head[1:200:2]
    for zeros, letters, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and letters.count(0) < len(letters) / 10:
            return codec
    return None


def _narrow_codec(path: Path) -> str:
    """UTF-8, unless most of the first characters beyond ASCII, however late they come, are not UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    whole = stray = 0
    sample = b""
    with path.open("rb") as file:
        while whole + stray < _ENOUGH_EVIDENCE and (chunk := file.read(limits.MIB // 4)):
            text = decoder.decode(chunk)
            if not text.isascii():
                whole += len(_WHOLE_CHARACTER.findall(text))
                stray += len(_STRAY_BYTE.findall(text))
                sample = (sample + chunk)[-limits.MIB :]
    if stray <= whole:
        return "utf-8"
    # Excel also saves "CSV (Macintosh)" and "CSV (MS-DOS)". French has é in many words, which tells them apart.
    return max(_NAMES, key=lambda codec: len(re.findall("[a-z]é|é[a-z]", sample.decode(codec, "replace"))))
