"""An xlsx file's sheets as rows of text, streamed by openpyxl's readers.

`load_workbook` would alter what must stay exact: it turns `1.76E+18` into a float, deletes `x005F_` from texts, and
gives either a formula or its result. It would also keep every text in memory. So its parts are called one by one.
"""

import posixpath
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple
from xml.etree.ElementTree import fromstring

from openpyxl.packaging.relationship import get_dependents
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, WorkSheetParser
from openpyxl.xml.constants import REL_NS

from freemind_dagster.ingest import limits
from freemind_dagster.ingest.date_forms import from_serial
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.archive import NAMESPACE, Archive, opened

_TEXT, _PHONETIC = f"{NAMESPACE}t", f"{NAMESPACE}rPh"
# Formats that are dates in East Asian versions of Excel, which openpyxl doesn't list.
_OTHER_DATE_FORMATS = {*range(27, 37), *range(50, 59)}


class Sheet(NamedTuple):
    title: str
    part: str
    hidden: bool


class Workbook:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        with opened(path, name) as archive:
            main = dict(_links(archive, "").values()).get("officeDocument", "")
            links = _links(archive, main) if main.endswith(".xml") else {}
            parts = dict(links.values())
            if "worksheet" not in parts:
                raise Refused(
                    f"{name} is a zip archive or a document, not an xlsx workbook. "
                    "Unpack it, or save it as .xlsx or CSV. Of an archive from X, give data/tweets.js."
                )
            book = fromstring(archive.read(main))
            self.sheets = [
                Sheet(sheet.attrib["name"], link[1], sheet.get("state", "visible") != "visible")
                for sheet in book.iterfind(".//{*}sheet")
                if (link := links[sheet.attrib[f"{{{REL_NS}}}id"]])[0] == "worksheet"
            ]
            flags = {key for element in book for key, value in element.items() if value in ("1", "true")}
            # The second is set by programs that compute no formula.
            self.from_1904, self.uncomputed = "date1904" in flags, "fullCalcOnLoad" in flags
            self.date_styles = _date_styles(archive.read(parts["styles"])) if "styles" in parts else set()
            self.strings = _Strings()
            if "sharedStrings" in parts:
                for element in archive.elements(parts["sharedStrings"], "sst"):
                    self.strings.append(_joined(element))

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, list[str]]]:
        """Each row that has a value: its number, and its cells up to the last that is filled."""
        with opened(self._path, self._name) as archive:
            parser = _Cells(self)
            for element in archive.elements(sheet.part, "sheetData"):
                if len(element) > limits.COLUMNS:
                    raise ValueError("a cell is outside the sheet")
                line, found = parser.parse_row(element)
                parser.row_dimensions.clear()
                if not 0 < line < 2**31:
                    raise ValueError("a row is outside the sheet")
                if parser.size > limits.ROW_SIZE:
                    raise limits.row_too_large(self._name, line)
                if filled := {cell["column"]: cell["value"] for cell in found if cell["value"]}:
                    if max(filled) > limits.COLUMNS:
                        raise ValueError("a cell is outside the sheet")
                    limits.check_fields(filled.values(), self._name, line)
                    yield line, [filled.get(column, "") for column in range(1, max(filled) + 1)]
                parser.size = 0


def _links(archive: Archive, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that this one names, by id."""
    folder, base = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{base}.rels")
    links = get_dependents(archive, listing) if listing in archive.namelist() else []
    return {str(link.Id): (link.Type.rpartition("/")[2], link.Target) for link in links}


def _date_styles(xml: bytes) -> set[int]:
    tree: Any = fromstring(xml)
    # openpyxl refuses the fonts and fills that some programs write.
    tree[:] = [*tree.findall("{*}numFmts"), *tree.findall("{*}cellXfs")]
    for style in tree.iterfind("{*}cellXfs/*"):
        number = int(style.get("numFmtId", 0))
        style.clear()
        style.set("numFmtId", str(14 if number in _OTHER_DATE_FORMATS else number))
    styles: Any = Stylesheet.from_tree(tree)
    return set(styles.date_formats)


def _joined(string: Any) -> str:
    """A string's runs, without its phonetic guide."""
    if string is None:
        return ""
    if len(string) == 1 and string[0].tag == _TEXT:  # nearly always
        return string[0].text or ""
    return "".join(piece.text or "" for run in string if run.tag != _PHONETIC for piece in run.iter(_TEXT))


class _Strings(dict[int, str]):
    """The strings that cells name by number. Beyond a few MiB, only the first short ones stay in memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(8 * limits.MIB)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("Q", [0])

    def append(self, text: str) -> None:
        if len(text) < 100 and len(self) < 50_000:
            self[len(self._ends) - 1] = text
        self._ends.append(self._ends[-1] + self._file.write(text.encode()))

    def __missing__(self, number: int) -> str:
        if not 0 <= number < len(self._ends) - 1:
            raise ValueError("a cell names a string that is not there")
        start = self._file.seek(self._ends[number])
        return self._file.read(self._ends[number + 1] - start).decode()


class _Cells(WorkSheetParser):
    """Gives each cell as text. `size` counts the characters, and no more are kept than a row may have."""

    def __init__(self, book: Workbook) -> None:
        super().__init__("", book.strings, data_only=True)
        self._book = book
        self.size = 0

    def parse_cell(self, element: Any) -> dict[str, Any]:
        if (kind := element.get("t", "n")) != "s":
            element.set("t", "str")  # so that the value is left as it was written
        cell = super().parse_cell(element)
        text = cell["value"] or _joined(element.find(INLINE_STRING))
        text = self._text(text, kind, cell["style_id"], element.findtext(FORMULA_TAG))
        self.size += len(text)
        cell["value"] = text if self.size <= limits.ROW_SIZE else ""
        return cell

    def _text(self, text: str, kind: str, style: int, formula: str | None) -> str:
        # Programs store a text that starts with = as a formula, with no result, a placeholder or an error.
        if formula and (kind == "e" or (text in ("", "0") if self._book.uncomputed else not text and kind != "str")):
            return f"={formula}"
        if "_x" in text:
            # An emoji may come as two escapes, which UTF-16 joins.
            return unescape(text).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        if text and kind == "b":
            return "false" if text == "0" else "true"
        if text and kind == "n" and style in self._book.date_styles:
            moment = from_serial(float(text), from_1904=self._book.from_1904)
            return moment.isoformat(" ") if moment else text
        return text
