"""The parts of an xlsx file, streamed.

openpyxl holds all shared strings in memory, bounds no cell, and turns numbers into floats, so the XML is read here.
"""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import quoted
from freemind_dagster.ingest.tables.sheet_xml import Attributes, Cells, Formats, Handler, Index, SharedStrings

_CHUNK = 64 * 1024
# Real workbooks shrink about tenfold. Far beyond that, a small file would keep the reader busy for minutes.
_BOMB_BYTES, _BOMB_RATIO = 64 * limits.MIB, 200

_DATE_FORMAT_IDS = {str(number) for number in (*range(14, 23), *range(27, 37), 45, 46, 47, *range(50, 59))}
_FORMAT_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\[\]]*\]|general', re.IGNORECASE)


class Sheet(NamedTuple):
    title: str
    part: str
    hidden: bool


class Workbook:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        with self._archive() as archive:
            self._check(archive)
            main = next((part for kind, part in self._links(archive, "").values() if kind == "officeDocument"), "")
            links = self._links(archive, main) if main.endswith(".xml") else {}
            if not any(kind == "worksheet" for kind, _ in links.values()):
                raise InputError(
                    f"{name} is a zip archive or a document, not an xlsx workbook. "
                    "Unpack it, or save it as .xlsx or CSV."
                )
            elements = self._index(archive, main, "sheet", "workbookPr", "calcPr")
            flags = {key for _, attributes in elements for key, value in attributes.items() if value in ("1", "true")}
            self.sheets = [
                Sheet(sheet["name"], links[sheet["id"]][1], sheet.get("state", "visible") != "visible")
                for tag, sheet in elements
                if tag == "sheet" and links[sheet["id"]][0] == "worksheet"
            ]
            parts = dict(links.values())
            date_styles = self._date_styles(archive, parts["styles"]) if "styles" in parts else set()
            self._formats = Formats(date_styles, "date1904" in flags, "fullCalcOnLoad" in flags)
            self._strings = SharedStrings()
            if "sharedStrings" in parts:
                for _ in self._parse(archive, parts["sharedStrings"], self._strings):
                    pass

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, list[str]]]:
        """Each row that has a value: its number, and its cells up to the last that is filled."""
        with self._archive() as archive:
            handler = Cells(self._formats)
            for _ in self._parse(archive, sheet.part, handler):
                rows, handler.rows = handler.rows, []
                for line, filled in rows:
                    cells, size = [""] * (max(filled) + 1), 0
                    for column, value in filled.items():
                        cells[column] = text = self._strings[value] if isinstance(value, int) else value
                        size += len(text)
                        if size > limits.ROW_SIZE:
                            raise limits.row_too_large(self._name, line)
                    if size > limits.FIELD_BYTES // 4:
                        limits.check_fields(cells, self._name, line)
                    yield line, cells

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                yield archive
        except (
            zipfile.BadZipFile,
            zlib.error,
            expat.ExpatError,
            EOFError,
            LookupError,
            ValueError,
            RuntimeError,
        ) as error:
            raise InputError(
                f"{self._name} is a damaged, incomplete or locked xlsx or zip file ({ascii(str(error))[1:-1][:100]}). "
                "Copy or save it again."
            ) from error

    def _check(self, archive: zipfile.ZipFile) -> None:
        """zipfile never unpacks more than a part declares, with these two methods."""
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        if unpacked > limits.FILE_BYTES:
            raise limits.file_too_large(self._name, " once unpacked")
        if unpacked > max(_BOMB_BYTES, _BOMB_RATIO * self._path.stat().st_size):
            raise InputError(f"{self._name} unpacks to over the limit of {_BOMB_RATIO} times its size. Save it as CSV.")
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise ValueError("unusual compression")

    def _links(self, archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one names, by id."""
        folder, base = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        if listing not in archive.namelist():
            return {}
        return {
            link["Id"]: (
                link["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
            )
            for _, link in self._index(archive, listing, "Relationship")
        }

    def _date_styles(self, archive: zipfile.ZipFile, part: str) -> set[str]:
        formats, in_cell_styles = set(_DATE_FORMAT_IDS), False
        styles: list[str | None] = []
        for tag, element in self._index(archive, part, "numFmt", "cellStyleXfs", "cellXfs", "xf"):
            if tag == "numFmt":
                # Those after the cells' styles belong to conditional formats, and reuse ids.
                code = _FORMAT_LITERALS.sub("", element.get("formatCode", "")[:255]).lower()
                if not styles and set(code) & set("dyhs"):
                    formats.add(element.get("numFmtId", ""))
            elif tag != "xf":
                in_cell_styles = tag == "cellXfs"
            elif in_cell_styles:
                styles.append(element.get("numFmtId"))
        return {str(number) for number, style in enumerate(styles) if style in formats}

    def _index(self, archive: zipfile.ZipFile, part: str, *tags: str) -> list[tuple[str, Attributes]]:
        index = Index(*tags)
        for _ in self._parse(archive, part, index):
            pass
        return index.elements

    def _parse(self, archive: zipfile.ZipFile, part: str, handler: Handler) -> Iterator[None]:
        """Feeds the handler, pausing after each chunk."""
        depth = 0

        def start(tag: str, attributes: Attributes) -> None:
            nonlocal depth
            depth += 1
            if depth > limits.NESTING:
                raise ValueError("XML nested too deeply")
            handler.start(tag.rpartition(":")[2], attributes)

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            handler.end(tag.rpartition(":")[2])

        def characters(text: str) -> None:
            if handler.text is not None:
                handler.text.append(text)

        def doctype(*_: object) -> None:
            raise ValueError("XML that declares entities")

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = characters, doctype
        done = pending = 0
        with archive.open(part) as stream:
            while chunk := stream.read(max(_CHUNK, pending // 4)):
                parser.Parse(chunk)
                done, pending = handler.done, pending + len(chunk) if handler.done == done else 0
                if pending > 2 * limits.ROW_SIZE:
                    raise InputError(
                        f"{self._name} has a cell over the limit of {limits.FIELD_BYTES // limits.MIB} MiB, or a row "
                        f"far over it, in {quoted(part)}. Remove or shorten it, then try again."
                    )
                yield
            parser.Parse(b"", True)
            yield
