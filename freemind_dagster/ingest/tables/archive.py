"""An xlsx file's zip archive, with the limits that openpyxl lacks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, XMLPullParser

from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import quoted
from freemind_dagster.ingest.refusals import Refused

NAMESPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"

_CHUNK = 16 * 1024
_ELEMENT_BYTES = 32  # added for each, as the shortest tag takes much memory
# Excel's "Strict Open XML" is the same format under other namespaces.
_STRICT = re.compile(rb"""(xmlns[:\w]*=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_USUAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"
# openpyxl raises TypeError and AttributeError for XML that doesn't follow the schema.
_FAULTS = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, LookupError, ValueError, RuntimeError)
_SCHEMA_FAULTS = (TypeError, AttributeError, OverflowError)


class Archive(zipfile.ZipFile):
    shown_as: str

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        """A part that lists sheets, links or styles."""
        if self.getinfo(name).file_size > 2 * limits.ROW_SIZE:
            raise ValueError("too many sheets or styles")
        return _prepared(super().read(name))

    def elements(self, part: str, parent: str) -> Iterator[Any]:
        """Streams a large part's rows or strings, which are the children of `parent`, and keeps none."""
        parser: XMLPullParser[Any] = XMLPullParser(("start",))
        root = holder = None
        pending = 0
        with self.open(part) as stream:
            while chunk := stream.read(max(_CHUNK, pending // 4)):
                parser.feed(_prepared(chunk) if root is None else chunk)
                events: list[Any] = list(parser.read_events())
                pending += len(chunk) + _ELEMENT_BYTES * len(events)
                if root is None and events:
                    root = events[0][1]
                    if not root.tag.startswith(NAMESPACE):
                        raise ValueError("a part is not a spreadsheet's")
                if holder is None:
                    holder = next((element for _, element in events if element.tag == NAMESPACE + parent), None)
                if holder is not None and len(holder) > 1:  # the last may be unfinished
                    yield from holder[:-1]
                    del holder[:-1]
                    pending = 0
                if pending > 2 * limits.ROW_SIZE:
                    raise Refused(
                        f"{self.shown_as} has a cell over the limit of {limits.FIELD_BYTES // limits.MIB} MiB, or a "
                        f"row far over it, in {quoted(part)}. Remove or shorten it, then try again.",
                        "too_large",
                    )
        parser.close()
        yield from () if holder is None else holder


@contextmanager
def opened(path: Path, name: str) -> Iterator[Archive]:
    try:
        with Archive(path) as archive:
            archive.shown_as = name
            # zipfile never unpacks more than a part declares, with the two usual methods.
            if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in archive.infolist()):
                raise ValueError("unusual compression")
            limits.check_unpacked(name, path.stat().st_size, sum(part.file_size for part in archive.infolist()))
            yield archive
    except _FAULTS + _SCHEMA_FAULTS as error:
        raise Refused(
            f"{name} is a damaged, incomplete or locked xlsx or zip file ({ascii(str(error))[1:-1][:100]}). "
            "Copy or save it again.",
            "damaged",
        ) from error


def _prepared(xml: bytes) -> bytes:
    if b"<!DOCTYPE" in xml.partition(b"<![CDATA[")[0]:
        raise ValueError("XML that declares entities")
    return _STRICT.sub(_USUAL, xml)
