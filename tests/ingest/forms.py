"""Tweets saved in the forms that users bring, and read back."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from xml.sax.saxutils import escape

from freemind_dagster.domain.tweet import MAIN_COLUMNS, RejectedRow, Tweet
from freemind_dagster.ingest import Export, ReadOptions, ReadReport

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = [json.loads(line) for line in (FIXTURES / "expected.jsonl").read_text(encoding="utf-8").splitlines()]
COLLECTED = FIXTURES.with_name("collected")
IDS = [row["id"] for row in EXPECTED]

_SCHEMAS = "http://schemas.openxmlformats.org"
XMLNS = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'


@dataclass
class Result:
    tweets: list[Tweet]
    rejected: list[RejectedRow]
    report: ReadReport

    @property
    def main(self):
        return [tweet.model_dump(mode="json", include=set(MAIN_COLUMNS)) for tweet in self.tweets]

    @property
    def warnings(self):
        return " ".join(self.report.warnings)

    def column(self, name):
        return [getattr(tweet, name) for tweet in self.tweets]


def read_file(path, known_ids=None, encoding=None, **options):
    export = Export(path, ReadOptions(**options), name="export", known_ids=known_ids, encoding=encoding)
    rows = list(export.rows())
    tweets = [row for row in rows if isinstance(row, Tweet)]
    return Result(tweets, [row for row in rows if isinstance(row, RejectedRow)], export.report)


def assert_expected(rows, sample):
    """The sample's expected rows list only the columns that its format holds."""
    lines = (COLLECTED / f"{sample.partition('.')[0]}.expected.jsonl").read_text(encoding="utf-8").splitlines()
    expected = [json.loads(line) for line in lines]
    assert [{column: row[column] or None for column in expected[0]} for row in rows] == expected


def sample(without=(), **columns):
    """The five sample tweets. A column is replaced by a list of values, or by a function of its value."""
    rows = [{key: value for key, value in row.items() if key not in without} for row in EXPECTED]
    for name, change in columns.items():
        for place, row in enumerate(rows):
            row[name] = (row[name] and change(row[name])) if callable(change) else change[place]
    return rows


def id_at(moment, sequence=1234567):
    milliseconds = int(datetime.fromisoformat(moment).timestamp() * 1000)
    return str(((milliseconds - 1288834974657) << 22) + sequence)


def tweet(**columns):
    return {"id": "1", "created_at": "2024-03-04T07:05:11Z", "full_text": "texte", "screen_name": "a", **columns}


def cells(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def as_csv(rows, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows(cells(rows))
    return out.getvalue()


def as_jsonl(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def as_xlsx(*sheets, prepare=None):
    """A workbook written by openpyxl, from rows of cells."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if prepare:
        prepare(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def text_row(values):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{escape(v or "")}</t></is></c>' for v in values) + "</row>"


def xlsx_parts(rows_xml, strings_xml=""):
    """The parts of a workbook whose XML is written out, for what openpyxl can't write."""
    kinds = f"{_SCHEMAS}/officeDocument/2006/relationships"
    sheet = '<sheet name="Feuil1" sheetId="1" r:id="worksheet"/>'

    def links(**targets):
        items = (f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{t}"/>' for k, t in targets.items())
        return f"<Relationships>{''.join(items)}</Relationships>"

    return {
        "_rels/.rels": links(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": links(worksheet="sheet.xml", sharedStrings="/xl/strings.xml"),
        "xl/workbook.xml": f'<workbook {XMLNS} xmlns:r="{kinds}"><sheets>{sheet}</sheets></workbook>',
        "xl/sheet.xml": f"<worksheet {XMLNS}><sheetData>{rows_xml}</sheetData></worksheet>",
        "xl/strings.xml": f"<sst {XMLNS}>{strings_xml}</sst>",
    }


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()
