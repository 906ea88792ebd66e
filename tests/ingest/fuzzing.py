"""Damages the sample files at random. The reader must give storable rows or raise InputError."""

import io
import json
import random
import zipfile
from collections import Counter
from datetime import datetime

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from tests.ingest.forms import COLLECTED, EXPECTED, FIXTURES, as_csv, as_xlsx, cells, read_file, sample, zipped

_TOKENS = (
    *[
        '"',
        '""',
        ",",
        ";",
        "'",
        "=",
        "[",
        "]",
        "{",
        "}",
        ":",
        "\\",
        "\\ud83d",
        "\\u0000",
        "null",
        "NaN",
        "-1",
        "0",
        "0000",
        "E+18",
        "e999",
        "1e-999",
        ".0",
        "/",
        "-",
        "+",
        "Z",
        "PM",
        "+99:99",
        "1970",
        "9999",
    ],
    *[
        "0001",
        "31",
        "13",
        "24:00",
        "sep=",
        "id",
        "url",
        "²",
        "٣",
        "é",
        "😀",
        "\ufeff",
        "_xD800_",
        "&#0;",
        "&a;",
        "<row>",
        "</c>",
        "<f>1</f>",
        "inf",
        "true",
        "ßİ",
    ],
    *("\n", "\r", "\t", "\x00", " ", "9" * 25, "9" * 5000, "[" * 70, ' r="XFE1"', ' t="s"', ' s="1"', ' t="e"'),
)
_DATES = (
    "31/12/9999 23:59 -12:00",
    "1 mars 2024",
    "45365.5",
    "1710435900000",
    "20240314T170500Z",
    "0001-01-01 00:00:00",
)


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice((0, 0, 1, 1, 2, 5, 40))
        other = rng.randrange(len(data) + 1)
        token = rng.choice(_TOKENS).encode()
        data[start:end] = rng.choice((b"", token, token, rng.randbytes(end - start), data[other : other + 60]))
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data)


def _damaged_cells(rng):
    """The container stays valid, so that the damage reaches the readers of dates, ids and counts."""
    rows = sample(without=rng.choice(([], ["url"])), views_count=["1 234"] * 5, favorited=["VRAI"] * 5)
    for row in rng.sample(rows, 3):
        column = rng.choice(("id", "created_at", "created_at", "in_reply_to", "user_id", "url", "views_count"))
        forms = _DATES if column == "created_at" else ("1,76455E+18", "1764547622204340000", "")
        row[column] = damaged(rng.choice((row.get(column) or "", *forms)).encode(), rng).decode(errors="ignore")
    return rng.choice((as_csv, json.dumps))(rows).encode()


def fuzz(path, seeds):
    """Counts how the damaged files ended. A failure names its seed."""
    dated = sample(id=int, created_at=[datetime.fromisoformat("2024-03-04 08:05")] * 5)
    with zipfile.ZipFile(io.BytesIO(as_xlsx(cells(dated)))) as book:
        parts = {name: book.read(name) for name in book.namelist() if not name.startswith(("docProps", "xl/theme"))}
    files = [file.read_bytes() for file in sorted((*FIXTURES.iterdir(), *COLLECTED.iterdir()))]
    files += [as_csv(EXPECTED, delimiter="\t").encode("utf-16"), zipped(parts), zipped(parts)]
    outcomes = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        if seed % 5 == 0:
            part = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 5])
            content = zipped({**parts, part: damaged(parts[part], rng)})
        else:
            content = _damaged_cells(rng) if seed % 5 < 3 else damaged(rng.choice(files), rng)
        path.write_bytes(content)
        try:
            result = read_file(path)
            for model in (*result.tweets, *result.rejected, result.report):
                model.model_dump_json()
            assert all(0 < len(tweet.id) <= limits.ID_CHARACTERS for tweet in result.tweets)
            outcomes["some rows rejected" if result.rejected else "read"] += 1
        except InputError as error:
            assert str(error).isprintable(), f"seed {seed}"  # noqa: PT017
            outcomes["refused"] += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
    return outcomes
