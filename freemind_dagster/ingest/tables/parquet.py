"""A Parquet file, read by Arrow. A row's line is its rank, and nested values become JSON text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from freemind_dagster.domain.tweet import RejectedRow
from freemind_dagster.ingest import limits
from freemind_dagster.ingest.notes import Notes, is_damaged, rejected
from freemind_dagster.ingest.refusals import Refused
from freemind_dagster.ingest.tables.header import Columns
from freemind_dagster.ingest.tables.json_rows import as_cell
from freemind_dagster.ingest.tables.table import DAMAGED, Row, Table

_ROWS_AT_A_TIME = 256


class ParquetTable(Table):
    container = "parquet"

    def __init__(self, path: Path, columns: Columns) -> None:
        super().__init__(columns)
        self._path = path
        with self._opened() as file:
            titles = file.schema_arrow.names
            if sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)) > limits.FILE_BYTES:
                raise limits.file_too_large(self.name, " once unpacked")
        if not columns.is_header(titles):
            raise columns.no_header([titles])
        self._names = columns.header(titles).names

    def _rows(self, notes: Notes) -> Iterator[Row | RejectedRow]:
        with self._opened() as file:
            batches = ([column.to_pylist() for column in batch.columns] for batch in file.iter_batches(_ROWS_AT_A_TIME))
            for line, values in enumerate((row for batch in batches for row in zip(*batch, strict=True)), 1):
                cells = list(map(as_cell, values))
                filled = list(filter(None, cells))
                limits.check_fields(filled, self.name, line)
                if is_damaged("".join(filled)):
                    yield rejected(line, DAMAGED, ",".join(filled))
                else:
                    yield Row(line, dict(zip(self._names, cells, strict=True)))

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        with self._path.open("rb") as file:
            try:
                yield pq.ParquetFile(file, pre_buffer=False)
            except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
                fault = ascii(str(error))[1:-1][:100]
                message = f"{self.name} is a damaged or incomplete Parquet file ({fault}). Copy or save it again."
                raise Refused(message, "damaged") from error
