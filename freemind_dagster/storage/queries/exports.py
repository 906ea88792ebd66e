"""The rows and columns of an export."""

from pathlib import Path

import pyarrow.parquet as pq

from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.warehouse import declared, wide_rows
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import TWEET_COLUMNS

_KNOWN = [column.name for column in TWEET_COLUMNS if column.name != "extra"]
_BATCH = 20_000


def write_parquet(db: Db, filters: Filters, path: Path) -> int:
    """The imported files' columns, in their order, then FreeMind's. Returns the number of rows."""
    wide_rows.make_room(db)
    added = declared.enriched(declared.of(db)).names[len(TWEET_COLUMNS) :]
    files = db.column("SELECT columns FROM imports ORDER BY import_id")
    original = list(dict.fromkeys(name for columns in files for name in columns))
    condition, values = filters.where()
    # A header is untrusted text, so it is a parameter here and becomes a name only in Arrow.
    extras = {f"extra{place}": name for place, name in enumerate(original) if name not in _KNOWN}
    selected = [name if name in _KNOWN else f"extras[$extra{place}]" for place, name in enumerate(original)]
    reader = db.connection.sql(
        f"""SELECT {", ".join([*selected, *added])}
            FROM (SELECT *, extra::MAP(VARCHAR, VARCHAR) AS extras FROM tweets_enriched WHERE {condition})
            ORDER BY created_at, id""",
        params=values | extras,
    ).to_arrow_reader(_BATCH)
    names = [*kept_apart(original, added), *added]
    rows = 0
    with pq.ParquetWriter(path, reader.schema.empty_table().rename_columns(names).schema, compression="zstd") as writer:
        for batch in reader:
            writer.write_batch(batch.rename_columns(names))
            rows += batch.num_rows
    return rows


def kept_apart(original: list[str], added: list[str]) -> list[str]:
    """A file may have its own `sentiment`, as a reimported export does. It becomes `sentiment_original`."""
    taken = {name.lower() for name in (*original, *added)}
    names = []
    for name in original:
        if name.lower() in added:
            while name.lower() in taken:
                name += "_original"
            taken.add(name.lower())
        names.append(name)
    return names
