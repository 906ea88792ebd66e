"""A file's rows once read, as Parquet. Reading can take minutes, and the warehouse stays closed meanwhile."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freemind_dagster.domain.tweet import RejectedRow, Tweet
from freemind_dagster.storage.memory import VECTOR_ROWS
from freemind_dagster.storage.tables import TIMESTAMP, TWEET_COLUMNS, columns_of

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 20_000
_BATCH_CHARS = 32_000_000
_UNBOUNDED = ("full_text", "media", "metadata", "extra")


def write(path: Path, rows: Iterable[Tweet | RejectedRow]) -> None:
    """Clean and rejected rows share the file: a rejected one has a `reason`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = _schema()
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        count = widest = 0
        for records in _batches(rows):
            batch = pa.RecordBatch.from_pylist(records, schema)
            writer.write_batch(batch)
            count, widest = count + len(batch), max(widest, batch.nbytes // len(batch))
        writer.add_key_value_metadata({"vector_bytes": str(min(count, VECTOR_ROWS) * widest)})


def vector_bytes(path: Path) -> int:
    """How large the file's rows get, as many as DuckDB holds at a time."""
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        return int(pq.read_metadata(file).metadata[b"vector_bytes"])


def read(path: Path) -> Iterator[Tweet | RejectedRow]:
    for row in read_records(path):
        if row["reason"] is not None:
            yield RejectedRow(**row)
        else:
            yield Tweet(**row | {"extra": row["extra"] and json.loads(row["extra"])})


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        for batch in pq.ParquetFile(file).iter_batches(batch_size=256):
            yield from batch.to_pylist()


def _batches(rows: Iterable[Tweet | RejectedRow]) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    chars = 0
    for position, row in enumerate(rows, start=1):
        record: dict[str, Any] = vars(row) | {"position": position}
        if record.get("extra") is not None:
            record["extra"] = json.dumps(record["extra"], ensure_ascii=False)
        batch.append(record)
        chars += sum(len(record.get(name) or "") for name in _UNBOUNDED)
        if len(batch) >= _BATCH_ROWS or chars >= _BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def _schema() -> "pa.Schema":
    import pyarrow as pa

    types = {"BIGINT": pa.int64(), "BOOLEAN": pa.bool_(), TIMESTAMP: pa.timestamp("us", "UTC")}
    columns = (*TWEET_COLUMNS, *columns_of(RejectedRow))
    return pa.schema([*((c.name, types.get(c.type, pa.string())) for c in columns), ("position", pa.int64())])
