"""How format version 1 decoded an imported file, kept only to read its copies again.

It took files that are refused today: in DOS 850, or with rows in two encodings. Their imports must keep their rows.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

_EIGHT_BIT = {"Windows-1252": "cp1252", "Mac Roman": "mac-roman", "DOS 850": "cp850"}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CUT_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}\\Z")
# "CAFÉ…" in Windows-1252 is also valid UTF-8, for a rare letter. Accents, punctuation and emoji are no such accident.
_SURELY_UTF8 = re.compile("[\xa0-\xffŒœ\u2000-\u27bf\U0001f000-\U0001faff]|[\u0370-\ud7ff]{2}")

codecs.register_error("freemind-version-1", lambda error: ("\udcff", getattr(error, "end", 0)))


def lines(path: Path, encoding: str) -> Iterator[str]:
    """`encoding` is the one that the import recorded. A byte that can't be decoded comes as a lone surrogate."""
    wide = encoding in ("UTF-16", "UTF-32")
    codec, errors = (encoding + _byte_order(path), "freemind-version-1") if wide else ("utf-8", "surrogateescape")
    with path.open(encoding=codec, errors=errors, newline="") as file:
        for number, read in enumerate(file):
            line = read if number else read.lstrip("\ufeff")
            yield line if wide or line.isascii() else _narrow(line, encoding)


def _byte_order(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(200)
    if head.startswith((codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)):
        return "-LE" if head.startswith(codecs.BOM_LE) else "-BE"
    return "-LE" if head[1::2].count(0) > head[::2].count(0) else "-BE"


def _narrow(line: str, encoding: str) -> str:
    damaged, surely_utf8 = bool(_STRAY_BYTE.search(line)), bool(_SURELY_UTF8.search(line))
    if encoding in _EIGHT_BIT:
        is_utf8 = not damaged and surely_utf8
    else:
        is_utf8 = not damaged or surely_utf8 or bool(_CUT_CHARACTER.search(line[-3:]))
    if is_utf8:
        return line
    return line.encode(errors="surrogateescape").decode(_EIGHT_BIT.get(encoding, "cp1252"), "surrogateescape")
