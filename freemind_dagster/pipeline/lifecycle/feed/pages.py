"""The feed's sources. Each page is imported as a file would be, then merged with those before it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from freemind_dagster.domain.feed import FEED
from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import importing, stored_rows
from freemind_dagster.storage import files, parsed_rows, sources
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import feed, imports
from freemind_dagster.storage.journal.imports import Import
from freemind_dagster.storage.warehouse import feed as feed_tables
from freemind_dagster.storage.warehouse.wide_rows import VECTOR_ROWS

if TYPE_CHECKING:
    import pyarrow as pa

# A source is written again by each poll that adds to it, until it has this many rows.
FULL_ROWS = 2_000


def _quiet(_: str) -> None:
    """The reader's advice is about files that people save, and may quote a tweet."""


def store(home: Home, answer: dict[str, Any]) -> Import | None:
    path = home.scratch / "page.jsonl"
    path.write_text(json.dumps(answer, separators=(",", ":")) + "\n")
    # A post that can't be read must not stop the feed, even when it is alone on its page.
    if not (reading := importing.read_file(home, path, ReadOptions(), _quiet, needs_rows=False)):
        return None
    feed.add_loose(home.journal, reading.sha256)
    return importing.store(home, replace(reading, name=FEED))


def merge(home: Home) -> None:
    """Make one import of the feed's last ones. None that a file's import follows: import order decides duplicates."""

    def has_room(entry: Import) -> bool:
        return entry.name == FEED and entry.report["rows"] < FULL_ROWS

    parts = list(takewhile(has_room, reversed(imports.active(home.journal))))[::-1]
    if len(parts) > 1:
        sha256, offsets = _write_source(home, parts)
        columns = list(dict.fromkeys(name for part in parts for name in part.report["columns"]))
        counts = {name: sum(part.report[name] for part in parts) for name in ("rows", "rejected")}
        # After a crash between these two, the next run sees imports that were withdrawn, and loads the others again.
        new_id = feed.replace_imports(home.journal, parts, sha256, parts[-1].report | counts | {"columns": columns})
        with home.warehouse.write() as db:
            feed_tables.merge_imports(db, offsets, new_id, sha256, columns)
    tidy(home)


def _write_source(home: Home, parts: Sequence[Import]) -> tuple[str, dict[int, int]]:
    """Returns its hash, and what each part's positions are moved by. It has a byte copy if each part still has one."""
    rows, copy = home.scratch / "merged.parquet", home.scratch / "merged.jsonl"
    offsets: dict[int, int] = {}
    parsed_rows.write(rows, _rows_in_turn(home, parts, offsets))
    copies = [path for part in parts if (path := sources.whole_copy(home, part.sha256))]
    if len(copies) == len(parts):
        copy.write_bytes(b"".join(path.read_bytes() for path in copies))
        feed.add_loose(home.journal, sha256 := files.sha256(copy))
        sources.keep_copy(home, sha256, copy)
        sources.keep_rows(home, sha256, rows)
    else:
        sha256 = hashlib.sha256("".join(part.sha256 for part in parts).encode()).hexdigest()
        feed.add_loose(home.journal, sha256)
        sources.keep_redacted(home, sha256, rows)
    return sha256, offsets


def _rows_in_turn(home: Home, parts: Sequence[Import], offsets: dict[int, int]) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    last = 0
    for part in parts:
        offsets[part.id] = last
        for batch in parsed_rows.read_batches(stored_rows.require(home, part, _quiet), VECTOR_ROWS):
            positions = batch["position"].to_numpy() + offsets[part.id]
            last = int(positions[-1])
            yield batch.set_column(batch.schema.get_field_index("position"), "position", pa.array(positions))


def tidy(home: Home) -> None:
    """Delete what a merge replaced or a crash left, and copy the feed's lapses to the warehouse.

    The warehouse must already hold the journal's imports, and no others.
    """
    state = feed.load(home.journal)
    if not state.polled_at:
        return
    if not home.draft:  # the warehouse in use may still hold the imports that were replaced
        for sha256 in feed.release_loose(home.journal):
            sources.delete(home, sha256)
        feed.clear_loose(home.journal)
    with home.warehouse.read() as db:
        if feed_tables.lapses(db) == state.lapses:
            return
    with home.warehouse.write() as db:
        feed_tables.set_lapses(db, state.lapses)
