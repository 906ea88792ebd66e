"""Whole files that must give the sample tweets."""

import csv
import json
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import REPAIRED
from freemind_dagster.ingest import open_table
from tests.ingest.forms import EXPECTED, FIXTURES, as_csv, as_jsonl, as_xlsx, cells, read_file, sample, tweet

CSV = as_csv(EXPECTED)
HEADER = CSV.splitlines(keepends=True)[0]
QUOTED = as_csv(EXPECTED, quoting=csv.QUOTE_ALL)
JSON = json.dumps(EXPECTED, indent=2, ensure_ascii=False)


def paris(text):
    return datetime.fromisoformat(text).astimezone(ZoneInfo("Europe/Paris")).replace(tzinfo=None)


def renamed(change):
    return as_csv([{change(key): value for key, value in row.items()} for row in EXPECTED])


FORMS = {
    "semicolons": as_csv(EXPECTED, delimiter=";"),
    "tabs": as_csv(EXPECTED, delimiter="\t"),
    "pipes": as_csv(EXPECTED, delimiter="|"),
    "sep line": "sep=;\r\n" + as_csv(EXPECTED, delimiter=";"),
    "sep line with a rare delimiter": "\ufeffsep=^\n" + as_csv(EXPECTED, delimiter="^"),
    "CR": CSV.replace("\r\n", "\r"),
    "mixed line ends": CSV.replace("\r\n", "\n", 2),
    "doubled CR": CSV.replace("\r\n", "\r\r\n"),
    "no last line end": CSV.rstrip(),
    "DOS end mark": CSV + "\x1a",
    "space after the delimiter": QUOTED.replace('","', '", "'),
    "space after the delimiter, few quotes": "\n".join(
        ", ".join(as_csv([{"": cell or "null"}])[4:-2] for cell in row) for row in cells(EXPECTED)
    ),
    "titles with quotes and delimiters": '[Export] "SAV\n\n;;;\nid,du 4 mars\n' + CSV,
    "many blank lines first": "\n" * 5000 + CSV,
    "blank rows": CSV.replace("\r\n", "\r\n   \r\n,,,,,,,,,\r\n,,\r\n"),
    "repeated header": as_csv(EXPECTED[:2]) + as_csv(EXPECTED[2:]),
    "joined files with marks": "\ufeff" + as_csv(EXPECTED[:2]) + "\ufeff" + as_csv(EXPECTED[2:], quoting=csv.QUOTE_ALL),
    "joined files in two orders": as_csv(EXPECTED[:2]) + as_csv([dict(reversed(r.items())) for r in EXPECTED[2:]]),
    "empty last columns": CSV.replace("\r\n", ",,\r\n"),
    "empty last columns in the header only": CSV.replace("\r\n", ",,\r\n", 1),
    "empty last columns in the rows only": HEADER + CSV.removeprefix(HEADER).replace("\r\n", ",\r\n"),
    "capitals": renamed(str.upper),
    "camel case": renamed(lambda key: key.title().replace("_", "")),
    "hyphens and hard spaces": renamed(lambda key: key.replace("_", "-") + "\xa0"),
    **{
        f"no value as {word}": as_csv([{key: value or word for key, value in row.items()} for row in EXPECTED])
        for word in ("NULL", "NaN", "None", "#N/A", " ")
    },
    **{codec: CSV.encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "Excel's Unicode text": as_csv(EXPECTED, delimiter="\t").encode("utf-16"),
    "Mac Roman": CSV.encode("mac-roman"),
    "JSON on one line": json.dumps(EXPECTED),
    "JSON in UTF-16": JSON.encode("utf-16"),
    "JSON with a mark and CR": "\ufeff" + JSON.replace("\n", "\r"),
    "JSON with a last comma": JSON.removesuffix("]") + ",]",
    "JSON numbers": json.dumps(sample(id=int, user_id=int, in_reply_to=int)),
    "JSON floats for links": json.dumps(sample(user_id=float, in_reply_to=float)),
    "JSON with no key for no value": json.dumps([{k: v for k, v in row.items() if v} for row in EXPECTED]),
    "JSON NaN": JSON.replace(": null", ": NaN"),
    "JSON arrays joined": json.dumps(EXPECTED[:2]) + "\n" + json.dumps(EXPECTED[2:]),
    "JSON objects on many lines": as_jsonl(EXPECTED, indent=1),
    "JSON Lines": as_jsonl(EXPECTED).replace("\n", "\r\n\r\n"),
    "xlsx": as_xlsx(cells(EXPECTED)),
    "xlsx date cells": as_xlsx(cells(sample(created_at=paris))),
    "xlsx of 1904": as_xlsx(
        cells(sample(created_at=paris)),
        prepare=lambda book: setattr(book, "epoch", datetime.fromisoformat("1904-01-01")),
    ),
    "xlsx numbers": as_xlsx(cells(sample(id=int, user_id=int, in_reply_to=int))),
    "xlsx formulas for ids": as_xlsx(cells(sample(id='="{}"'.format))),
    "xlsx with titles": as_xlsx([["Export"], [], *([None, *row] for row in cells(EXPECTED))]),
    "xlsx after another sheet": as_xlsx([["Notes"]], [], cells(EXPECTED)),
    "xlsx over two sheets": as_xlsx(cells(EXPECTED[:2]), cells(EXPECTED[2:])),
    "xlsx with a repeated header": as_xlsx(cells(EXPECTED[:2]) + cells(EXPECTED[2:])),
}


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_every_sample_file_gives_the_expected_rows(path):
    result = read_file(path)
    assert (result.main, result.rejected, result.report.rows) == (EXPECTED, [], 5)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_expected_rows(read, form):
    result = read(FORMS[form])
    assert (result.main, result.rejected) == (EXPECTED, [])
    assert {key for extra in result.column("extra") for key in extra or ()} <= {REPAIRED}


@pytest.mark.slow
def test_the_real_export_is_read_exactly_and_without_a_warning(real_data):
    path = real_data / "free_tweet_export.csv"
    result = read_file(path)
    assert (result.report.rows, result.rejected, result.report.warnings) == (6375, [], [])
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row, found in zip(csv.DictReader(file), result.tweets, strict=True):
            assert found.created_at == datetime.fromisoformat(row.pop("created_at"))
            for column, cell in row.items():
                value = getattr(found, column)
                assert cell == (value if isinstance(value, str) else json.dumps(value))


def test_the_report_says_how_the_file_was_read():
    report = read_file(FIXTURES / "excel-french.csv").report
    assert (report.container, report.encoding, report.delimiter) == ("csv", "Windows-1252", ";")
    assert (report.columns, report.date_format) == (list(EXPECTED[0]), "day first, in Europe/Paris")
    assert "guessed" in report.warnings[0]


def test_an_accent_long_after_the_start_still_sets_the_encoding(read):
    rows = [tweet(full_text="a" * 10_000)] * 100 + [tweet(full_text="déjà 5 €")]
    result = read(as_csv(rows).encode("cp1252"))
    assert (result.tweets[-1].full_text, result.report.encoding) == ("déjà 5 €", "Windows-1252")


def test_windows_1252_that_happens_to_be_valid_utf_8_is_not_taken_for_it(read):
    texts = ["été réglé", "«\xa0voilà\xa0»", "CAFÉ…"]
    assert read(as_csv([tweet(full_text=text) for text in texts]).encode("cp1252")).column("full_text") == texts


@pytest.mark.parametrize("text", ["a\r\nb\rc\n", " a ", "", "NULL", "\ufeffa", "a\x00b", "a\u2028b\x85", "'@a", HEADER])
@pytest.mark.parametrize("save", [as_csv, as_jsonl, json.dumps])
def test_a_text_is_kept_exactly(read, save, text):
    assert read(save([tweet(full_text=text)])).column("full_text") == [text]


def test_a_tsv_with_no_quoting_may_start_a_text_with_a_quotation(read):
    content = "".join("\t".join(row) + "\n" for row in cells([tweet(full_text='"Super" service')]))
    assert read(content).column("full_text") == ['"Super" service']


def test_unknown_unnamed_and_doubled_columns_are_kept(read):
    result = read(
        ",_id,id,created_at,full_text,screen_name,Utile ,extra,url,URL\n0,x,1,2024-03-04T07:05Z,t,a,,{},u,v\n"
    )
    assert (result.tweets[0].id, result.tweets[0].url) == ("1", "u")
    assert result.tweets[0].extra == {"column_1": "0", "_id": "x", "Utile": None, "extra": "{}", "URL": "v"}
    assert set(result.tweets[0].extra) < set(result.report.columns)
    assert "Two columns are named 'url'" in result.warnings


def test_an_export_of_labelled_tweets_is_read_again_with_its_labels_as_extra(read):
    result = read([tweet(full_text="'@free", utile="true", ctx_before="", label_source="model")])
    assert result.tweets[0].extra == {"utile": "true", "ctx_before": None, "label_source": "model"}
    assert (result.tweets[0].full_text, "--verbatim" in result.warnings) == ("'@free", True)


def test_a_missing_main_column_is_a_warning_that_says_what_is_lost(read):
    (warning,) = read(sample(without=["in_reply_to"])).report.warnings
    assert warning.startswith("The column in_reply_to is missing: replies are not linked")


@pytest.mark.parametrize(
    ("cell", "count"),
    [("1 234", 1234), ("1\u202f234\xa0", 1234), ("1,234,567", 1234567), ("1.234", 1234), ("12.0", 12), ("NaN", None)],
)
def test_counts_and_flags_are_read_as_spreadsheets_write_them(read, cell, count):
    (found,) = read([tweet(views_count=cell, favorited="VRAI", retweeted="FAUX", bookmarked="True")]).tweets
    assert (found.views_count, found.favorited, found.retweeted, found.bookmarked) == (count, True, False, True)


@pytest.mark.parametrize("cell", ["1.2K", "1,5", "-3", "9" * 19])
def test_an_unreadable_count_is_left_empty_with_one_warning_for_all_rows(read, cell):
    result = read([tweet(views_count=cell)] * 3)
    assert result.column("views_count") == [None] * 3
    assert "views_count values can't be read: they were left empty (3 rows, first at line 2" in result.warnings


def test_nested_json_becomes_the_text_that_the_exporter_puts_in_a_csv(read):
    (found,) = read(json.dumps([tweet(media=[{"é": 1.5, "n": None}], favorited=True, views_count=7, note=[])])).tweets
    assert (found.media, found.favorited, found.views_count) == ('[{"é":1.5,"n":null}]', True, 7)
    assert found.extra == {"note": "[]"}


@pytest.mark.parametrize(
    "content", ["", "\ufeff\n", "\n".encode("utf-16"), HEADER, "[]", " [\n]\n", ";;\n", as_xlsx([])]
)
def test_a_file_with_no_rows_gives_nothing(read, content):
    result = read(content)
    assert (result.tweets, result.rejected, result.report.warnings) == ([], [], [])


def test_another_table_can_be_read_without_the_tweet_layer(tmp_path):
    path = tmp_path / "labels"
    path.write_bytes(as_xlsx([["ID", "Catégorie", "Utile"], ["12", "probleme", True]]))
    (row,) = open_table(path, ["id", "categorie"], ["utile"]).rows()
    assert (row.line, row.values) == (2, {"id": "12", "categorie": "probleme", "utile": "true"})
    with pytest.raises(InputError, match="lacks the column sentiment"):
        open_table(path, ["id", "sentiment"])


@pytest.mark.slow
def test_reading_a_csv_loads_no_heavy_library():
    code = (
        "import sys, pathlib; from freemind_dagster.ingest import Export, ReadOptions;"
        "list(Export(pathlib.Path(sys.argv[1]), ReadOptions()).rows());"
        "sys.exit(bool({'numpy', 'pandas', 'openpyxl', 'duckdb', 'sqlite3'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, FIXTURES / "clean.csv"], check=False).returncode == 0
