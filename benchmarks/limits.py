"""Times the file reader on each limit and on large exports. Run: python -m benchmarks.limits [WORD]

Each file is read by a new process that may use 2 GiB of address space. Linux only. WORD selects cases by name.
"""

import csv
import json
import multiprocessing
import re
import resource
import sys
import tempfile
import time
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import Export, ReadOptions
from freemind_dagster.ingest.limits import FILE_BYTES, MIB
from tests.ingest.forms import EXPECTED, XMLNS, text_row, xlsx_parts

MEMORY_CAP = 2048 * MIB
CSV_START = "id,created_at,screen_name,full_text\n1,2024-03-04T07:05:11Z,a,"

Writer = Callable[[Path], None]


def text(start: str, filler: str, mebibytes: int, end: str = "") -> Writer:
    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(chain([start], repeat(filler * (MIB // len(filler)), mebibytes), [end]))

    return write


def oversized(path: Path) -> None:
    with path.open("wb") as file:
        file.write(CSV_START.encode())
        file.truncate(FILE_BYTES + 1)


def workbook(path: Path, sheet: Iterable[str], strings: Iterable[str] = (), level: int = 1) -> None:
    parts = {name: [content] for name, content in xlsx_parts("").items()}
    streams = {
        "xl/sheet.xml": chain([f"<worksheet {XMLNS}><sheetData>"], sheet, ["</sheetData></worksheet>"]),
        "xl/strings.xml": chain([f"<sst {XMLNS}>"], strings, ["</sst>"]),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, pieces in {**parts, **streams}.items():
            with archive.open(name, "w", force_zip64=True) as part:
                for piece in pieces:
                    part.write(piece.encode())


def long_string(mebibytes: int, level: int = 1) -> Writer:
    strings = chain(["<si><t>"], repeat("a" * MIB, mebibytes), ["</t></si>"])
    return lambda path: workbook(path, [], strings, level)


def tweets(count: int, write_id: Callable[[str], str] = str) -> Iterator[dict[str, str]]:
    """Rows with the exporter's 22 columns. Every other one is a reply."""
    counts = dict.fromkeys((f"{kind}_count" for kind in ("favorite", "retweet", "bookmark", "quote", "reply")), "0")
    for number in range(count):
        tweet_id = int(EXPECTED[0]["id"]) + number * 1_000_003
        yield {
            **{key: value or "null" for key, value in EXPECTED[0].items()},
            "id": write_id(str(tweet_id)),
            "created_at": "2024-03-04 08:05:11 +01:00",
            "full_text": f"{EXPECTED[0]['full_text'] * 2} {number}",
            "in_reply_to": write_id(str(tweet_id - 1_000_003)) if number % 2 else "null",
            "url": f"https://twitter.com/client_a/status/{tweet_id}",
            "profile_image_url": "https://example.org/profile.png",
            "views_count": str(number % 2000),
            **counts,
            **dict.fromkeys(("media", "media_tags"), "[]"),
            **dict.fromkeys(("favorited", "retweeted", "bookmarked"), "false"),
        }


def large_csv(count: int, write_id: Callable[[str], str] = str) -> Writer:
    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, next(tweets(1)), quoting=csv.QUOTE_ALL)
            writer.writeheader()
            writer.writerows(tweets(count, write_id))

    return write


def large_json(path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            ("," if place else "[") + json.dumps(row, indent=2) for place, row in enumerate(tweets(200_000))
        )
        file.write("]")


def large_xlsx(path: Path) -> None:
    count, columns = 100_000, list(next(tweets(1)))
    rows = (
        "<row>" + "".join(f'<c t="s"><v>{row * len(columns) + at}</v></c>' for at in range(len(columns))) + "</row>"
        for row in range(count)
    )
    strings = ("".join(f"<si><t>{value}</t></si>" for value in row.values()) for row in tweets(count))
    workbook(path, chain([text_row(columns)], rows), strings)


CASES: dict[str, Writer] = {
    "limit: file of 4 GiB and a byte": oversized,
    "limit: xlsx of 4.1 GiB unpacked": long_string(4200),
    "limit: xlsx of 1 GiB packed 1,000 to 1": long_string(1024, level=6),
    "limit: xlsx cell of 60 MiB": long_string(60),
    "limit: CSV field of 5 MiB": text(CSV_START, "a", 5, "\n"),
    "limit: CSV field of 1 GiB": text(CSV_START, "a", 1024, "\n"),
    "limit: CSV field of 256 MiB in short lines": text(CSV_START + '"', "a\n", 256, '"\n'),
    "limit: CSV row of 15 million fields": text(CSV_START, ",", 15, "\n"),
    "limit: CSV of misplaced quotes": text(CSV_START, 'x","y\n', 64),
    "limit: JSON field of 1 GiB": text('[{"id": "', "a", 1024, '"}]'),
    "limit: JSON row of 256 MiB of arrays": text('[{"id": [', "[],", 256, "[]]}]"),
    "limit: JSON nested a million deep": text('[{"id": ', "[", 1),
    "limit: tweet of a million characters": text(CSV_START, "a", 1, "\n"),
    "large: CSV, 100,000 rows": large_csv(100_000),
    "large: CSV, 1,000,000 rows": large_csv(1_000_000),
    "large: CSV with spoiled ids, 200,000 rows": large_csv(200_000, lambda digits: digits[:15] + "0000"),
    "large: JSON, 200,000 rows": large_json,
    "large: xlsx, 100,000 rows": large_xlsx,
}


def measure(path: Path) -> str:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        export = Export(path, ReadOptions(), name="file")
        deque(export.rows(), maxlen=0)
        rows, rejected = export.report.rows, export.report.rejected
        outcome = f"{rows / (time.process_time() - cpu):,.0f} rows a CPU second, {rejected} rejected"
    except InputError as error:
        outcome = f"refused: {error}"
    # ru_maxrss would include the parent's memory.
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024
    return f"{time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} s of CPU, {peak} MiB, {outcome}"


def main() -> None:
    for name, write in CASES.items():
        if all(word in name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
                path = Path(folder) / "file"
                write(path)
                print(f"{name} ({path.stat().st_size / MIB:,.0f} MiB): {pool.apply(measure, [path])}", flush=True)


if __name__ == "__main__":
    main()
