"""From an uploaded file to the inbox."""

import filecmp
import re
import tempfile
import threading
import unicodedata
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

from freemind_dagster.domain.tweet import DAY_ZONE, RejectedRow, Tweet
from freemind_dagster.ingest import Export, ReadOptions, ReadReport
from freemind_dagster.pipeline.lifecycle.intake import inbox_choices
from freemind_dagster.storage import files
from freemind_dagster.storage.home import Home

_SHOWN = 5
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".js", ".parquet", ".gz")
_delivering = threading.Lock()


@dataclass
class Preview:
    report: ReadReport
    sha256: str
    days: set[date] = field(default_factory=set)
    tweets: list[Tweet] = field(default_factory=list)
    rejected: list[RejectedRow] = field(default_factory=list)


def safe_name(name: str) -> str:
    """With no folder, and nothing that makes the inbox pass a file over, such as a leading dot or `.part`."""
    base = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    suffix = next((known for known in _SUFFIXES if base.lower().endswith(known)), "")
    stem = re.sub(r"[^\w-]+", "_", base[: len(base) - len(suffix)]).strip("_-")
    return (stem[:50] or "export") + suffix


def preview(name: str, content: bytes, options: ReadOptions) -> Preview:
    """Read the whole file as a run would, storing nothing. Raises InputError if it is refused."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, safe_name(name))
        path.write_bytes(content)
        export = Export(path, options, name=path.name)
        found = Preview(export.report, files.sha256(path))
        for row in export.rows():
            if isinstance(row, RejectedRow):
                found.rejected += [row][: _SHOWN - len(found.rejected)]
            else:
                found.days.add(row.created_at.astimezone(DAY_ZONE).date())
                found.tweets += [row][: _SHOWN - len(found.tweets)]
        export.require_rows()
    return found


def deliver(home: Home, name: str, content: bytes, choices: Mapping[str, Any] | None = None) -> Path:
    """A run never sees half a file, and no different file of that name is replaced. `choices` say how to read it."""
    home.create()
    wanted, draft = home.inbox / safe_name(name), home.inbox / f".{uuid.uuid4().hex}"
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted for number in count(1))
    try:
        draft.write_bytes(content)
        with _delivering:
            target = next(path for path in numbered if not path.exists() or filecmp.cmp(path, draft, shallow=False))
            inbox_choices.keep(target, len(content), choices or {})
            files.move(draft, target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise files.disk_error(home.inbox, error.strerror or str(error)) from error
    return target
