"""Giving a home its own copy of a file that ships."""

from pathlib import Path

from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage.home import Home


def copy_to_edit(home: Home, shipped: Path) -> Path:
    copy = home.root / shipped.name
    if copy.exists():
        raise InputError(f"{copy} exists already. Edit it, or delete it to start again from the built-in one.")
    home.create()
    copy.write_bytes(shipped.read_bytes())
    return copy
