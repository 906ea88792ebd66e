"""A one-sheet workbook, streamed. openpyxl refuses control characters, and cuts a long text without saying so."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import DAY_ZONE

MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767

_EPOCH = date(1899, 12, 30)
_TEXT, _MOMENT, _DAY, _HEADER = 1, 2, 3, 4  # places in cellXfs
# What XML can't hold is written `_x0001_`, so the start of a text that already looks like that is escaped too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_RELATION}">
<sheets><sheet name="tweets" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATION}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_RELATION}/styles" Target="styles.xml"/></Relationships>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}>
<fonts><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
<cellXfs><xf/><xf numFmtId="49" applyNumberFormat="1"/><xf numFmtId="22" applyNumberFormat="1"/>
<xf numFmtId="14" applyNumberFormat="1"/><xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}
_FROZEN_HEADER = """<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>"""


def write(path: Path, names: list[str], rows: Iterable[Sequence[Any]], *, count: int) -> None:
    from openpyxl.utils import get_column_letter

    if count > MAX_ROWS:
        raise InputError(f"A sheet holds {MAX_ROWS:,} tweets, not {count:,}. Filter them, or export as .csv.")
    letters = [get_column_letter(place) for place in range(1, len(names) + 1)]
    area = f"A1:{letters[-1]}{count + 1}"
    widths = "".join(
        f'<col min="{place}" max="{place}" width="{90 if name == "full_text" else 21}" customWidth="1"/>'
        for place, name in enumerate(names, 1)
    )

    def line(number: int, row: Sequence[Any], style: int) -> bytes:
        cells = []
        for letter, name, value in zip(letters, names, row, strict=True):
            if isinstance(value, str) and _is_too_long(value):
                raise InputError(
                    f"The {name} of tweet {row[names.index('id')]} is over the {MAX_CHARACTERS:,} characters that a "
                    "cell holds. Export as .csv, .parquet or .jsonl."
                )
            if value is not None:
                cells.append(f'<c r="{letter}{number}" {_cell(value, style)}</c>')
        return f'<row r="{number}">{"".join(cells)}</row>'.encode()

    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name, content in _PARTS.items():
            book.writestr(name, content)
        with book.open("xl/worksheets/sheet1.xml", "w", force_zip64=count > 100_000) as sheet:
            start = f'<worksheet {_MAIN}><dimension ref="{area}"/>{_FROZEN_HEADER}<cols>{widths}</cols><sheetData>'
            sheet.write(start.encode() + line(1, names, _HEADER))
            for number, row in enumerate(rows, 2):
                sheet.write(line(number, row, _TEXT))
            sheet.write(f'</sheetData><autoFilter ref="{area}"/></worksheet>'.encode())


def _is_too_long(text: str) -> bool:
    """Excel counts an emoji as two characters."""
    return len(text) > MAX_CHARACTERS // 2 and len(text.encode("utf-16-le")) // 2 > MAX_CHARACTERS


def _cell(value: Any, text_style: int) -> str:
    if isinstance(value, bool):
        return f't="b"><v>{value:d}</v>'
    if isinstance(value, int | float):
        return f"><v>{value}</v>"
    if isinstance(value, datetime):
        local = value.astimezone(DAY_ZONE)
        time = timedelta(hours=local.hour, minutes=local.minute, seconds=local.second) / timedelta(days=1)
        return f's="{_MOMENT}"><v>{(local.date() - _EPOCH).days + time}</v>'
    if isinstance(value, date):
        return f's="{_DAY}"><v>{(value - _EPOCH).days}</v>'
    text = ",".join(value) if isinstance(value, list) else value
    text = escape(_UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text), {"\r": "&#13;"})
    return f's="{text_style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'
