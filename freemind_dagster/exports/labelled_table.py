"""Any table, written again with the labels of one of its columns."""

from collections.abc import Callable, Sequence
from pathlib import Path

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say, counted
from freemind_dagster.domain.results import LABELLED_COLUMNS, LabelledText
from freemind_dagster.exports import formats
from freemind_dagster.ingest import Row, open_table
from freemind_dagster.storage.queries.exports import kept_apart
from freemind_dagster.storage.warehouse.tables import ENRICHED


def write_labelled(
    file: Path,
    column: str,
    out: Path,
    label: Callable[[list[str]], Sequence[LabelledText]],
    say: Say,
    *,
    verbatim: bool = False,
) -> int:
    """Write the file's rows in order, with their labels after their own columns, and count them.

    A row that can't be read refuses the file: without it, the result would no longer line up with the table.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    formats.require_writable(out)
    table, rows = open_table(file, [column]), []
    if out.exists() and out.samefile(file):
        raise InputError(f"{out} is the file to label. Write the result to another.")
    for row in table.rows():
        if not isinstance(row, Row):
            raise InputError(f"{file}, line {row.line}, can't be read: {row.reason}. Correct it, or take it out.")
        rows.append(row.values)
    for warning in table.notes.sentences():
        say(f"Warning: {warning}")
    say(f"{file}: {counted(len(rows), 'row')} to label")
    results = label([row.get(column) or "" for row in rows])

    types = {"BOOLEAN": pa.bool_(), "INTEGER": pa.int32(), "DOUBLE": pa.float64(), "VARCHAR": pa.string()}
    declared = {one.name: one.type for one in ENRICHED.columns}
    added = results[0].columns if results else LABELLED_COLUMNS
    declared |= {
        name: "DOUBLE" if name.endswith("_confidence") else "VARCHAR" for name in added if name not in declared
    }
    columns = [
        *(pa.array([row.get(name) for row in rows], pa.string()) for name in table.columns),
        *(pa.array([getattr(result, name) for result in results], types[declared[name]]) for name in added),
    ]

    def stage(path: Path) -> int:
        pq.write_table(pa.table(columns, [*kept_apart(table.columns, added), *added]), path)
        return len(rows)

    # A CSV is written as the table came: for a French Excel, or with commas.
    return formats.write(out, stage, verbatim=verbatim, for_excel=table.container == "xlsx" or table.delimiter == ";")
