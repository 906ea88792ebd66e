"""How one file of the inbox is to be read, when the person who uploaded it has said so.

The choice waits in a hidden file beside it. Once the file is imported, the journal has it among the import's options.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from freemind_dagster.ingest import ReadOptions


def _beside(file: Path) -> Path:
    return file.with_name(f".{file.name}.choices")


def keep(file: Path, size: int, choices: Mapping[str, Any]) -> None:
    """Before the file itself arrives. `choices` are fields of ReadOptions."""
    _beside(file).write_text(json.dumps({"size": size, "choices": choices}))


def of(file: Path) -> dict[str, Any] | None:
    """None for a file that was not uploaded, or that has taken the name of one."""
    try:
        kept = json.loads(_beside(file).read_text())
        return dict(kept["choices"]) if kept["size"] == file.stat().st_size else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def applied(file: Path, options: ReadOptions) -> ReadOptions:
    return options.model_copy(update=of(file))


def drop(file: Path) -> None:
    """Once it is imported: they may name an author, whom `forget` would not look for here."""
    _beside(file).unlink(missing_ok=True)
