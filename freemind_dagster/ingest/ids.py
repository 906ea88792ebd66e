"""Exact ids from a file in which a spreadsheet may have spoiled them."""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from itertools import chain, islice

from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.dates import id_time, is_time_of
from freemind_dagster.ingest.id_census import LONG, Census, IdSet, Tally, best_id, from_url, packed
from freemind_dagster.ingest.id_forms import WrittenId, is_plain, parse_id, status_id
from freemind_dagster.ingest.notes import BadRow, quoted
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.table import Block, Row, Table
from freemind_dagster.ingest.values import present

_ONE_MILLISECOND = 1 << 22
_AUTHOR_IN_URL = re.compile(r"/(\w+)/status")
_NOBODY = ("i", "web", "undefined", "null")


def id_in_url(row: Row, handle: str) -> str | None:
    """A real id in the row's address, unless that is another account's tweet, of another time."""
    url = row.values.get("url") or ""
    if not id_time(found := status_id(url)):
        return None
    author = _AUTHOR_IN_URL.search(url)
    is_authors = not (author and handle) or author[1].lower() in (*_NOBODY, handle_key(handle))
    return found if is_authors or is_time_of(row.values.get("created_at"), found) else None


class Ids:
    """Reads a file's ids. It goes through the table once more only if an id is in doubt."""

    def __init__(self, table: Table, known_ids: Callable[[], Iterable[str]] | None, *, repairs: bool) -> None:
        self._table, self._name, self._notes, self._known_ids = table, table.name, table.notes, known_ids
        self._repairs = repairs
        self._derived: Counter[bytes] = Counter()
        self.unrounded: set[str] = set()
        """The columns that have shown a long id that is whole."""

    def own(self, row: Row, handle: str) -> str:
        written = self._own(row)
        if len(written) < LONG and self._repairs and written.isdecimal() and (real := id_in_url(row, handle)):
            self._notes.add("Some ids are row numbers: the tweet's own id was taken from url", row.line, written)
            return real
        return written

    def derived(self, moment: datetime, handle: str, text: str) -> str:
        """The same in every file that holds this tweet. With no author, two rows that are alike are two tweets."""
        digest = hashlib.sha256(f"{moment.isoformat()} {handle.lower()} {text}".encode()).digest()[:8]
        if not handle:
            self._derived[digest] += 1
        repeat = self._derived[digest]
        return f"t-{digest.hex()}-{repeat}" if repeat > 1 else f"t-{digest.hex()}"

    def _own(self, row: Row) -> str:
        text = present(row.values.get("id"))
        if text is None:
            raise BadRow("it has no id")
        if self._is_whole("id", text):
            return text
        written = parse_id(text)
        if (written is None and self._kind != "real") or (not text.isdecimal() and self._kind == "text"):
            if len(text) > limits.ID_CHARACTERS:
                raise BadRow(f"its id is over the limit of {limits.ID_CHARACTERS} characters")
            return " ".join(text.split())
        if written is None:
            raise BadRow(f"its id {quoted(text)} is not a whole number of at most 30 digits, as the others are")
        if written.state == "exact":
            return written.digits
        if found := from_url(written, row.values.get("url")):
            if found != written.digits:
                self._notes.add("Some ids were spoiled by a spreadsheet: they were recovered from url", row.line, text)
            return found
        if self._is_coincidence("id", written) or not self._is_spoiled(written, "id"):
            if written.ends_in_zeros:
                sentence = "Some ids end in zeros, as if rounded: they were kept, since the other ids are whole"
                self._notes.add(sentence, row.line, text)
            return written.digits
        if self._has_urls:
            raise BadRow(f"its id {quoted(text)} was spoiled by a spreadsheet, and its url doesn't give it back")
        raise Refused(
            f"{self._name}, line {row.line}: the id {quoted(text)} was spoiled by a spreadsheet, which keeps only 15 "
            "digits of a number, and the file has no url to recover it from. Give the original export, or open it "
            "with the id columns set to Text.",
            "spoiled_ids",
        )

    def user(self, text: str, row: Row) -> str | None:
        if self._is_whole("user_id", text):
            return text
        written = parse_id(text)
        if written is None:
            return text
        # One in ten ids of 16 digits is round, so most files have one.
        untouched = written.state != "spoiled" and "user_id" in self.unrounded and row.values["id"] == best_id(row)
        if not untouched and self._is_spoiled(written, "user_id"):
            self._notes.add("Some user_id values were spoiled by a spreadsheet: they were dropped", row.line, text)
            return None
        return written.digits

    def link(self, column: str, text: str, own_id: str, line: int) -> str | None:
        if self._is_whole(column, text):
            return text
        if not own_id.isdecimal() and not status_id(text) and (self._kind == "text" or not parse_id(text)):
            return " ".join(text.split())
        written = parse_id(text) or parse_id(status_id(text) or "")
        if written is None:
            self._notes.add(f"Some {column} values are not ids: they were dropped", line, text)
            return None
        if written.state == "exact" or self._is_coincidence(column, written):
            return written.digits
        if written.state == "binary" and not self._tally(column).is_binary:
            return written.digits
        spoiled = self._is_spoiled(written, column)
        ids, number = self._all_ids if spoiled else self._file_ids, int(written.digits)
        if written.state != "spoiled" and ids.between(number, number) and not self._tally("id").is_rounded:
            return written.digits
        fits = ids.between(written.low, written.high)
        # Ids grow with time, so a larger one that fits a loose range is a coincidence.
        tight = spoiled and written.high - written.low < _ONE_MILLISECOND
        own = int(own_id) if own_id.isdecimal() else 0
        if len(fits) == 1 and (fits[0] != own if tight else fits[0] < own):
            if str(fits[0]) != written.digits:
                sentence = f"Some {column} links were spoiled by a spreadsheet: each was matched to the id that fits"
                doubt = "" if tight or not spoiled else ", which with so few digits left may be another tweet"
                self._notes.add(sentence + doubt, line, text)
            return str(fits[0])
        if not spoiled:
            return written.digits
        sentence = f"Some {column} links were spoiled by a spreadsheet, and no id or several fit: they were dropped"
        self._notes.add(sentence, line, text)
        return None

    def _is_spoiled(self, written: WrittenId, column: str) -> bool:
        if written.state in ("exact", "spoiled"):
            return written.state == "spoiled"
        tally = self._tally(column)
        if tally.is_float or written.state == "binary":
            return tally.is_float
        if column == "user_id" and tally.round == 1 and self._tally("id").long > self._tally("id").round:
            # A spreadsheet would have spoiled the tweets' ids too.
            return tally.proven
        return tally.is_rounded or (tally.round == tally.long and self._tally("id").is_rounded)

    def _is_whole(self, column: str, text: str) -> bool:
        """The quick way for most ids, which also notes the columns that hold a long one."""
        if not is_plain(text):
            return False
        if len(text) >= LONG:
            self.unrounded.add(column)
        return True

    def _is_coincidence(self, column: str, written: WrittenId) -> bool:
        """Whether an id only happens to look like a float, in a column that has shown others. It saves a survey."""
        return written.state != "spoiled" and column in self.unrounded and not written.ends_in_zeros

    def _tally(self, column: str) -> Tally:
        return self._census.tallies[column]

    @cached_property
    def _kind(self) -> str:
        """What most of the first ids are: "real" tweets' ids, other "number"s, or "text"."""
        cells = (present(row.values.get("id")) for row in islice(self._table.survey(), limits.SAMPLE_ROWS))
        parsed = [parse_id(cell) for cell in cells if cell]
        if not self._repairs or 2 * sum(bool(one and len(one.digits) >= LONG) for one in parsed) > len(parsed):
            return "real"
        return "text" if 2 * parsed.count(None) > len(parsed) else "number"

    @cached_property
    def _census(self) -> Census:
        census = Census()
        for part in self._table.blocks(quiet=True):
            if isinstance(part, Block):
                census.add_block(part)
            elif isinstance(part, Row):
                census.add(part)
        return census

    @cached_property
    def _has_urls(self) -> bool:
        pairs = ((parse_id(present(row.values.get("id")) or ""), row.values.get("url")) for row in self._table.survey())
        return any(written and from_url(written, url) for written, url in pairs)

    @cached_property
    def _file_ids(self) -> IdSet:
        return IdSet(self._census.ids)

    @cached_property
    def _all_ids(self) -> IdSet:
        return IdSet(array("Q", chain(self._census.ids, packed(self._known_ids() if self._known_ids else ()))))
