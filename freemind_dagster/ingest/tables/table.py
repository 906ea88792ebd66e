"""What every container gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest.notes import Notes
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.header import Columns

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_A_TIME = 256

DAMAGED = "it holds bytes or escapes that are not whole characters"
CUT = "the file ends in the middle of this row"


class Row(NamedTuple):
    """`values` go by column name. An empty cell is "", and JSON's null is absent or None."""

    line: int
    values: dict[str, str | None]
    unterminated: bool = False
    """Neither a quote nor a line end follows, so the last value may be cut short."""


class Block(NamedTuple):
    """Rows of one line each, from this line on, as a text column for each name."""

    line: int
    cells: "pa.RecordBatch"

    def rows(self, places: Sequence[int]) -> Iterator[Row]:
        for start in range(0, len(places), _ROWS_AT_A_TIME):
            some = places[start : start + _ROWS_AT_A_TIME]
            for place, values in zip(some, self.cells.take(some).to_pylist(), strict=True):
                yield Row(self.line + place, values)


class Table(ABC):
    """A file's rows under its header. They can be read many times, also by two loops at once."""

    container: str
    encoding: str | None = None
    delimiter: str | None = None
    compression: str | None = None
    variable = ""
    """The name that a JavaScript file gives to its JSON."""

    def __init__(self, columns: Columns) -> None:
        self.name = columns.file_name
        self.notes = columns.notes
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        """Column names in file order: none for an empty file. Later rows may add some."""
        return list(self._columns.found)

    def rows(self, *, quiet: bool = False) -> Iterator[Row | RejectedRow]:
        """Streams the rows. A `quiet` pass adds nothing to `notes`."""
        with reading(self.name):
            yield from self._rows(Notes() if quiet else self.notes)

    def survey(self) -> Iterator[Row]:
        """A quiet pass over the rows that can be split into cells."""
        return (row for row in self.rows(quiet=True) if isinstance(row, Row))

    def blocks(self, *, quiet: bool = False) -> Iterator[Block | Row | RejectedRow]:
        """The same rows in the same order, in blocks where the container can."""
        return self.rows(quiet=quiet)

    @abstractmethod
    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]: ...


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise Refused(f"{name} does not exist. Check the path.", "missing") from error
    except OSError as error:
        raise Refused(
            f"{name} can't be read: {error.strerror or error}. Check the file and its rights.", "missing"
        ) from error
