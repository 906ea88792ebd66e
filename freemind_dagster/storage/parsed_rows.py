"""A file's rows once read, as Parquet. The warehouse is filled from these, and never from the file itself."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from freemind_dagster.domain.tweet import RejectedRow, Tweet
from freemind_dagster.storage.warehouse.tables import TIMESTAMP, TWEET_COLUMNS, columns_of
from freemind_dagster.storage.warehouse.wide_rows import VECTOR_ROWS

if TYPE_CHECKING:
    import pyarrow as pa

Parsed: TypeAlias = "Tweet | RejectedRow | pa.RecordBatch"
"""A row, or many tweets as some of the columns of `Tweet`."""

# Python's rows become Arrow a few at a time, while they are still in the processor's cache.
_PIECE_ROWS, _PIECE_CHARS = 256, 4_000_000
_GROUP_BYTES = 16_000_000
_UNBOUNDED = ("full_text", "media", "metadata", "extra")


def write(path: Path, rows: Iterable[Parsed]) -> None:
    """Clean and rejected rows share the file: a rejected one has a `reason`."""
    import pyarrow.parquet as pq

    schema = _schema()
    with (
        path.open("wb") as file,
        pq.ParquetWriter(file, schema, use_dictionary=False, write_page_checksum=True) as writer,
        ThreadPoolExecutor(1) as other_core,
    ):
        count = widest = 0
        writing = None
        for group in _groups(rows, schema):
            if writing:
                writing.result()
            writing = other_core.submit(lambda table: writer.write_table(table.combine_chunks()), group)
            count, widest = count + len(group), max(widest, group.nbytes // len(group))
        if writing:
            writing.result()
        writer.add_key_value_metadata({"vector_bytes": str(min(count, VECTOR_ROWS) * widest)})


def vector_bytes(path: Path) -> int:
    """How large the file's rows get, as many as DuckDB holds at a time."""
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        return int(pq.read_metadata(file).metadata[b"vector_bytes"])


def is_whole(path: Path) -> bool:
    """Reads every page, and checks it against its checksum."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
            found = sum(len(batch) for batch in parquet.iter_batches(VECTOR_ROWS))
            return bool(found == parquet.metadata.num_rows and parquet.schema_arrow.names == _schema().names)
    except (OSError, ValueError, pa.ArrowException):
        return False


def ids(path: Path) -> Iterator[str]:
    for batch in read_batches(path, VECTOR_ROWS):
        yield from batch["id"].drop_null().to_pylist()


def read(path: Path) -> Iterator[Tweet | RejectedRow]:
    for row in read_records(path):
        yield RejectedRow(**row) if row["reason"] is not None else tweet_of(row)


def tweet_of(row: dict[str, Any]) -> Tweet:
    return Tweet(**row | {"screen_name": row["screen_name"] or "", "extra": row["extra"] and json.loads(row["extra"])})


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    for batch in read_batches(path, 256):
        yield from batch.to_pylist()


def read_batches(path: Path, rows: int) -> Iterator["pa.RecordBatch"]:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        yield from pq.ParquetFile(file, pre_buffer=False).iter_batches(batch_size=rows)


def _groups(rows: Iterable[Parsed], schema: "pa.Schema") -> Iterator["pa.Table"]:
    import pyarrow as pa

    group, size = [], 0
    for piece in _pieces(rows, schema):
        group.append(piece)
        size += piece.nbytes
        if size >= _GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)


def _pieces(rows: Iterable[Parsed], schema: "pa.Schema") -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    row_type, position, chars = pa.struct(schema), 0, 0
    records: list[dict[str, Any]] = []
    for row in rows:
        if records and (isinstance(row, pa.RecordBatch) or len(records) >= _PIECE_ROWS or chars >= _PIECE_CHARS):
            yield pa.RecordBatch.from_struct_array(pa.array(records, row_type))
            records, chars = [], 0
        if isinstance(row, Tweet | RejectedRow):
            position += 1
            record: dict[str, Any] = vars(row) | {"position": position}
            if record.get("extra") is not None:
                record["extra"] = json.dumps(record["extra"], ensure_ascii=False)
            for name in _UNBOUNDED:
                chars += len(record.get(name) or "")
            records.append(record)
        else:
            yield _completed(row, position, schema)
            position += len(row)
    if records:
        yield pa.RecordBatch.from_struct_array(pa.array(records, row_type))


def _completed(tweets: "pa.RecordBatch", before: int, schema: "pa.Schema") -> "pa.RecordBatch":
    import numpy as np
    import pyarrow as pa

    given = dict(zip(tweets.schema.names, tweets.columns, strict=True))
    given.setdefault("position", pa.array(np.arange(before + 1, before + 1 + len(tweets))))
    return pa.record_batch(
        [given.get(field.name, pa.nulls(len(tweets), field.type)) for field in schema], schema=schema
    )


def _schema() -> "pa.Schema":
    import pyarrow as pa

    types = {"BIGINT": pa.int64(), "BOOLEAN": pa.bool_(), TIMESTAMP: pa.timestamp("us", "UTC")}
    columns = (*TWEET_COLUMNS, *columns_of(RejectedRow))
    return pa.schema([*((c.name, types.get(c.type, pa.string())) for c in columns), ("position", pa.int64())])
