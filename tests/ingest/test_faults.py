"""Bad rows, files that are no export, and limits."""

import csv
import io
import json
import lzma
import os
import random
import re
import struct
import zipfile

import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from tests.ingest.forms import (
    EXPECTED,
    IDS,
    as_csv,
    as_jsonl,
    as_xlsx,
    cells,
    read_file,
    sample,
    text_row,
    tweet,
    xlsx_parts,
    zipped,
)

QUOTED = as_csv(EXPECTED, quoting=csv.QUOTE_ALL)
HEADER_XML = text_row(tweet())


def raw_xlsx(rows):
    return zipped(xlsx_parts("".join(map(text_row, cells(rows)))))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (f'\n"{IDS[1]}"', '\n""', "no id"),
        (f'\n"{IDS[1]}"', '\n"total"', "not a whole number"),
        ('"Freebox","Freebox"', '"Freebox"', "9 fields, and the header has 10"),
        ('"Freebox","Freebox"', '"Freebox","",""', "11 fields"),
        ('privé ?"', "privé ?", "quote"),
        ("Bonjour", '"Bonjour"', "quote"),
        (f'{IDS[1]}"\r\n', f"{IDS[1]}\r\n", "quote"),
        ("Bonjour", "x" * 100_000, "over the limit of 100,000"),
        (EXPECTED[1]["full_text"], "#NOM?", "formula"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_rejected_alone(read, old, new, reason):
    result = read(QUOTED.replace(old, new))
    (row,) = result.rejected
    assert result.main == [EXPECTED[0], *EXPECTED[2:]]
    assert (row.line, result.report.rejected) == (3, 1)
    assert reason in row.reason
    assert "2024-03-04T22:59:40Z" in row.content
    assert len(row.content) <= 200


@pytest.mark.slow
@pytest.mark.parametrize("size", [5, 60_000])
def test_an_unclosed_quote_swallows_no_other_row(read, size):
    content = as_csv([tweet(id=str(number), full_text=f"texte {number} " + "x" * size) for number in range(300)])
    result = read(content.replace("texte 1 ", '"texte 1 '))
    assert (len(result.tweets), [row.line for row in result.rejected]) == (299, [3])


def test_a_bad_row_over_several_lines_counts_once(read):
    result = read(QUOTED.replace('"Client_B",', "").replace(f'\n"{IDS[3]}"', '\n""'))
    assert ([row.line for row in result.rejected], len(result.tweets)) == ([4, 6], 3)


def test_a_field_that_holds_whole_rows_is_kept_with_a_warning(read):
    text = "a\n2,2024-03-04,b,c\nd"
    result = read([tweet(full_text=text)])
    assert result.column("full_text") == [text]
    assert "lost quote" in result.warnings


def test_a_delimiter_in_an_unquoted_text_shifts_no_column(read):
    content = as_csv([tweet(full_text=text, url="") for text in "abc"]).replace(",b,", ",b,c,")
    assert read(content).column("full_text") == ["a", "c"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "codec"),
    [
        (QUOTED, "utf-8"),
        (QUOTED, "utf-16"),
        (as_csv(EXPECTED), "utf-8"),
        (as_jsonl(EXPECTED, ensure_ascii=False), "utf-8"),
        (json.dumps(EXPECTED, indent=1, ensure_ascii=False), "utf-8"),
        (json.dumps(EXPECTED), "utf-8"),
    ],
    ids=["quoted", "utf-16", "unquoted", "jsonl", "json", "json with escapes"],
)
def test_a_file_cut_at_any_byte_gives_no_wrong_value(read, content, codec):
    whole = content.encode(codec)
    rejections = 0
    for length in range(len(whole) // 2, len(whole) * 5 // 6):
        result = read(whole[:length])
        rejections += len(result.rejected)
        assert len(result.tweets) >= 1
        assert len(result.rejected) <= 1
        for found, expected in zip(result.main, EXPECTED, strict=False):
            assert found in (expected, {**expected, "url": None})
    assert rejections > 0.9 * len(whole) / 3


def test_a_cut_in_a_last_value_with_no_quotes_is_rejected_or_gets_a_warning(read):
    id_last = as_csv([dict(reversed(row.items())) for row in EXPECTED])
    assert read(id_last[:-5]).column("id") == IDS[:4]
    assert read(id_last.rstrip()).warnings == ""
    assert "if it was cut, 'screen_name' is incomplete" in read(as_csv([tweet()]).rstrip()).warnings


def test_a_cut_in_the_only_accent_is_not_taken_for_another_encoding(read):
    content = "id,created_at,screen_name,full_text\n1,2024-03-04,a,ok\n2,2024-03-04,a,5 €".encode()[:-1]
    result = read(content)
    assert (result.column("id"), result.rejected[0].reason) == (["1"], "the file ends in the middle of this row")


def test_a_damaged_byte_refuses_the_file_or_only_its_row_if_the_encoding_is_given(read):
    content = QUOTED.encode().replace("ça".encode(), b"\xc3a")
    with pytest.raises(InputError, match=r"line 2: some bytes are not UTF-8.*or is damaged"):
        read(content)
    result = read(content, encoding="utf-8")
    assert (result.main, result.rejected[0].line) == (EXPECTED[1:], 2)


def test_a_json_array_cut_between_rows_gets_a_warning(read):
    assert "The file is cut" in read(json.dumps(EXPECTED)[:-1]).warnings


@pytest.mark.parametrize(
    "bad",
    [
        "12",
        json.dumps(tweet(full_text="\ud83d")),
        json.dumps(tweet(media=["\ud83d"])),
        json.dumps(tweet(full_text=None)),
        '{"id": "2", ' + json.dumps(tweet())[1:],
        json.dumps(tweet()).replace('"1"', "9" * 5000),
    ],
    ids=lambda value: value[:80],
)
@pytest.mark.parametrize("layout", ["{0}\n{1}\n{0}\n", "[{0},\r\n{1},\r\n{0}]"])
def test_a_bad_json_row_is_rejected_alone(read, layout, bad):
    result = read(layout.format(json.dumps(tweet()), bad))
    assert (len(result.tweets), [row.line for row in result.rejected]) == (2, [2])


def test_json_longer_than_the_window_keeps_its_rows_and_lines(read):
    rows = [tweet(id=str(number), full_text="é😀" * number) for number in range(400)]
    result = read(json.dumps([*rows, tweet(id=None)], indent=1))
    assert result.column("full_text") == [row["full_text"] for row in rows]
    assert result.rejected[0].line == 2 + 6 * 400


def test_a_tweet_with_no_author_or_no_text_is_kept_with_a_warning(read):
    result = read([tweet(screen_name="", full_text="")])
    assert "empty full_text" in result.warnings
    assert (result.column("screen_name"), "no screen_name" in result.warnings) == ([""], True)


def test_xlsx_strings_are_read_with_their_escapes_and_runs(read):
    strings = "<si><r><t>a_x000D_\n</t></r><r><t>_x005F_x000D_ _xD83D__xDE00_</t></r><rPh><t>no</t></rPh></si>"
    rows = HEADER_XML + "".join(
        f'<row r="{line}"><c><v>{IDS[0]}</v></c><c><v>45365.5</v></c><c t="s"><v>{string}</v></c></row>'
        for line, string in ((5, 0), (9, 1))
    )
    result = read(zipped(xlsx_parts(rows, strings + "<si><t>_xD83D_</t></si>")))
    assert (result.tweets[0].id, result.tweets[0].full_text) == (IDS[0], "a\r\n_x000D_ 😀")
    assert [row.line for row in result.rejected] == [9]


def test_xlsx_numbers_and_formulas_are_read_as_they_were_written(read):
    found = "".join(
        f"<c{cell}</c>"
        for cell in (
            f"><v>{IDS[0]}</v>",
            "><v>45365.5</v>",
            ' t="e"><f>merci</f><v>#NAME?</v>',
            ' t="str"><f>LOWER("A")</f><v>a</v>',
            "><v>1.7645476222043399E+18</v>",
        )
    )
    (row,) = read(zipped(xlsx_parts(text_row([*tweet(), "n"]) + f"<row>{found}</row>"))).tweets
    assert (row.id, row.full_text, row.screen_name) == (IDS[0], "=merci", "a")
    assert row.extra == {"n": "1.7645476222043399E+18"}


def test_a_strict_workbook_and_one_with_odd_styles_are_read(read):
    with zipfile.ZipFile(io.BytesIO(as_xlsx(cells(EXPECTED)))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace("<fill>", "<fill/><fill>")
    usual = r"schemas\.openxmlformats\.org/(spreadsheetml|officeDocument)/2006/"
    strict = {name: re.sub(usual, r"purl.oclc.org/ooxml/\1/", xml) for name, xml in parts.items()}
    assert read(zipped(parts)).main == read(zipped(strict)).main == EXPECTED


def test_a_hidden_sheet_is_skipped_with_a_warning(read):
    book = as_xlsx(
        cells(EXPECTED), cells([tweet()]), prepare=lambda b: setattr(b.worksheets[1], "sheet_state", "hidden")
    )
    result = read(book)
    assert (result.main, "hidden sheet" in result.warnings) == (EXPECTED, True)


def declared_as_huge(content):
    """Each part claims 2 GiB in the archive's index."""
    head, *entries = content.split(b"PK\x01\x02")
    return b"PK\x01\x02".join([head, *(entry[:20] + struct.pack("<I", 2**31) + entry[24:] for entry in entries)])


REFUSALS = {
    "another table": ("nom;ville\na;b\n", "lacks the columns created_at, full_text.*'nom', 'ville'"),
    "a missing column": ("Titre\n" + as_csv(sample(without=["full_text"])), "lacks the column full_text.*'created_at'"),
    "a missing key": (json.dumps(sample(without=["created_at"])), "lacks the column created_at.*'id'"),
    "a missing xlsx column": (as_xlsx(cells(sample(without=["full_text"]))), "lacks the column full_text.*'id'"),
    "no header": (QUOTED.partition("\n")[2], "lacks the columns"),
    "rows in one cell": (as_xlsx([[line] for line in as_csv([tweet()]).split()]), "one cell"),
    "wrapped JSON": (json.dumps({"rows": EXPECTED}), "header found is: 'rows'"),
    "JSON arrays": (json.dumps(cells(EXPECTED)), "not a JSON object"),
    "invalid JSON": (json.dumps(EXPECTED, indent=1).replace('"Freebox"', "Freebox"), "line 18: this is not valid JSON"),
    "fenced JSON": (f"```json\n{json.dumps(EXPECTED)}\n```", "code fence"),
    "noise": (random.Random(0).randbytes(5000), "binary"),
    "zeros": (bytes(5000), "binary"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(100), r"old Excel file \(.xls\)"),
    "xz": (lzma.compress(QUOTED.encode()), "compressed"),
    "zip": (zipped({"export.csv": QUOTED}), "not an xlsx workbook"),
    "HTML": ("\n  <html><table></table></html>", "HTML"),
    "cut xlsx": (as_xlsx(cells(EXPECTED))[:-100], "damaged, incomplete"),
    "XML entities": (zipped({**xlsx_parts(""), "xl/sheet.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "entities"),
    "a sheet of another kind": (zipped({**xlsx_parts(""), "xl/sheet.xml": "<a><row/></a>"}), "not a spreadsheet's"),
    "huge once unpacked": (declared_as_huge(raw_xlsx([tweet()])), "4 GiB once unpacked"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_file_that_is_no_export_is_refused_by_name(read, case):
    content, message = REFUSALS[case]
    with pytest.raises(InputError, match=f"^export.*{message}"):
        read(content)


def test_a_path_that_is_no_readable_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    faults = {"none": "does not exist", ".": "a folder", "pipe": "a pipe", "loop": "can't be read", "huge": "4 GiB"}
    for name, message in faults.items():
        with pytest.raises(InputError, match=message):
            read_file(tmp_path / name)


@pytest.mark.slow
@pytest.mark.parametrize("save", [as_csv, as_jsonl, json.dumps, raw_xlsx])
def test_a_field_may_have_four_mebibytes_and_no_more(read, save):
    field = "é" * (limits.FIELD_BYTES // 2)
    assert read(save([tweet(metadata=field)])).column("metadata") == [field]
    with pytest.raises(InputError, match=r"line \d: a field is over the limit of 4 MiB"):
        read(save([tweet(metadata=field + "a")]))


@pytest.mark.parametrize("start", ["", 'id,created_at,full_text,screen_name\n1,2,"', '[{"id": "', '{"id": "'])
def test_an_endless_row_is_refused(read, start):
    with pytest.raises(InputError, match="over the limit of 16 MiB"):
        read(start + "a" * 2 * limits.ROW_SIZE)


@pytest.mark.parametrize(("layout", "levels"), [("[{}]", 62), ("{}\n", 63)])
def test_json_may_nest_64_levels_and_no_more(read, layout, levels):
    def nested(depth):
        return layout.format(json.dumps(tweet(full_text="[" * 99, media="?")).replace('"?"', "[" * depth + "]" * depth))

    assert len(read(nested(levels)).tweets) == 1
    for depth in (levels + 1, 100_000):
        with pytest.raises(InputError, match="64 levels"):
            read(nested(depth))


def test_a_tweet_may_have_100_000_characters(read):
    assert len(read([tweet(full_text="😀" * 100_000)]).tweets) == 1


def test_quotes_that_would_be_read_again_for_ever_are_refused(read):
    with pytest.raises(InputError, match="too many quotes"):
        read(as_csv([tweet()]) + ("x" * 500 + '","y\n') * 2000)
