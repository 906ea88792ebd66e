"""Reading by columns gives what reading row by row gives: the same rows, rejections, warnings and refusals."""

import csv
import io
import random

import pyarrow as pa
import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import Export, ReadOptions
from freemind_dagster.ingest.tables import blocks, lines
from freemind_dagster.ingest.tables.text import TextFile
from freemind_dagster.storage import parsed_rows
from tests.ingest.fuzzing import damaged
from tests.support.exports import read_export
from tests.support.paths import SAMPLE

ROWS = read_export(SAMPLE)
ID_COLUMNS = ("id", "user_id", "in_reply_to", "quoted_status")
ODD_CELLS = (
    *("", " ", "null", "NULL", "nan", "0", "007", "12", "1.0", "1 234", "VRAI", "peut-être", "#NAME?", '"', "a\nb"),
    *("\ufeffx", "\x00", "=1", " x ", "1,76455E+18", "1764547622204340000", "1764547622204340224", "9" * 31),
    *("1234567890123450", "2024-03-04 10:00:00", "2024-03-04T10:00:00.25Z", "1970-01-01T00:00:00Z", "04/03/2024 10:00"),
    *("https://x.com/a/status/1764547622204340230", "https://x.com/a/status/12", "https://x.com/a"),
)


def outcome(path, folder, read):
    """What an import would store and say; and how many of its rows came as columns."""
    by_columns = 0

    def counted(parts):
        nonlocal by_columns
        for part in parts:
            by_columns += len(part) if isinstance(part, pa.RecordBatch) else 0
            yield part

    try:
        export = Export(path, ReadOptions())
        parsed_rows.write(folder / "rows.parquet", counted(read(export)))
    except InputError as error:
        return str(error), 0
    report = export.report.model_copy(update={"warnings": sorted(export.report.warnings)})
    return (list(parsed_rows.read_records(folder / "rows.parquet")), report), by_columns


@pytest.fixture
def compare(tmp_path, monkeypatch):
    def compare(path, fewest=blocks._FEWEST_LINES):
        monkeypatch.setattr(blocks, "_FEWEST_LINES", 10**9)
        expected, _ = outcome(path, tmp_path, Export.rows)
        monkeypatch.setattr(blocks, "_FEWEST_LINES", fewest)
        found, by_columns = outcome(path, tmp_path, Export.batches)
        assert found == expected
        return by_columns

    return compare


def odd_file(rng):
    rows = [dict(row) for row in rng.sample(ROWS, 40)]
    columns = [
        name for name in rows[0] if name in ("id", "created_at", "full_text", "screen_name") or rng.random() < 0.8
    ]
    if rng.random() < 0.3:
        rng.shuffle(columns)
    for row in rows:
        for column in ID_COLUMNS:
            if row[column].isdigit() and rng.random() < 0.1:
                number = int(row[column])
                row[column] = str(rng.choice((int(float(number)), number // 10 * 10, number // 10**4 * 10**4)))
    for _ in range(rng.choice((0, 3, 20))):
        rng.choice(rows)[rng.choice(columns)] = rng.choice(ODD_CELLS)
    text = io.StringIO()
    form = {"delimiter": rng.choice(",,;\t"), "lineterminator": rng.choice(("\n", "\r\n") * 3 + ("\r",))}
    writer = csv.DictWriter(text, columns, extrasaction="ignore", quoting=rng.choice((0, 1)), **form)
    writer.writeheader()
    writer.writerows(rows)
    content = text.getvalue().encode(rng.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252")), "replace")
    return damaged(content, rng) if rng.random() < 0.4 else content


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(100), range(100, 200)], ids=str)
def test_odd_and_damaged_files_are_read_alike(compare, tmp_path, monkeypatch, seeds):
    by_columns = 0
    for seed in seeds:
        rng = random.Random(seed)
        monkeypatch.setattr(lines, "_PASSAGE", rng.choice((1, 900, 10**6)))
        (path := tmp_path / f"seed-{seed}").write_bytes(odd_file(rng))
        by_columns += compare(path, fewest=rng.choice((1, 3)))
    assert by_columns > 40 * len(seeds) / 3


def test_a_byte_order_mark_that_starts_a_text_stays(compare, tmp_path):
    rows = "".join(f"\ufefftexte,{number},2024-03-04T10:00:00Z,a\n" for number in range(1, 301))
    (path := tmp_path / "file").write_text("full_text,id,created_at,screen_name\n" + rows, encoding="utf-8")
    assert compare(path) == 299


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_many_passages_is_read_by_columns_around_a_text_of_two_lines(
    compare, tmp_path, monkeypatch, encoding
):
    monkeypatch.setattr(lines, "_PASSAGE", 3000)
    texts = ['"coupé\r\ndepuis hier"' if number == 500 else "coupé depuis hier" for number in range(1000)]
    rows = "".join(f"{number},{text},2024-03-04T10:00:00Z,a\r\n" for number, text in enumerate(texts, 1))
    (path := tmp_path / "file").write_bytes(f"id,full_text,created_at,screen_name\r\n{rows}".encode(encoding))
    assert compare(path, fewest=1) == 998


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r"])
def test_tiny_lines_come_in_small_passages(tmp_path, encoding, end):
    content = f"a{end}" * 500_000
    (path := tmp_path / "file").write_bytes(content.encode(encoding))
    passages = list(TextFile(path, "file", encoding).passages(8_000_000))
    assert b"".join(passages).decode() == content
    assert max(map(len, passages)) <= 400_000


@pytest.mark.slow
def test_nearly_all_of_the_real_export_is_read_by_columns(compare, real_data):
    assert compare(real_data / "free_tweet_export.csv") > 6300
