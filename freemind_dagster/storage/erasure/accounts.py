"""Whom a handle stands for. People change handles, and others take the ones they leave: only a user id lasts."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.ingest.values import present
from freemind_dagster.storage import files
from freemind_dagster.storage.journal.forgotten import People, is_user_id
from freemind_dagster.storage.warehouse.connection import CONFIG, Db
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

# An id that goes with more is a placeholder, whatever it looks like.
_MOST_HANDLES = 10


@dataclass(frozen=True)
class Account:
    """A user id under one handle."""

    handle: str
    user_id: str
    first: datetime
    last: datetime


@dataclass(frozen=True)
class Identity:
    people: People
    accounts: list[Account]
    others: list[Account]
    """Other people, who bore one of the same handles at another time."""


def identify(sources: Iterable[Path], handle: str | None, user_ids: Collection[str], already: People) -> Identity:
    """From every copy of every tweet. Without `user_ids`, the handle stands for the first account that bore it."""
    named = handle_key(handle or "")
    if handle is not None and not present(named):
        raise InputError("--author: give a handle, such as @someone. A placeholder such as `null` names nobody.")
    if wrong := [one for one in user_ids if not is_user_id(one)]:
        raise InputError(f"--user-id: {wrong[0]!r} is not a user id.")
    known = _accounts(sources)
    ids = set(user_ids)
    # Asking twice must not reach whoever took the handle since.
    again = already.include(named)
    if not ids and not again:
        ids = _first_bearer([one for one in known if one.handle == named])
    theirs = [one for one in known if one.user_id in ids]
    handles = {one.handle for one in theirs if present(one.handle)} | ({named} if named else set())
    others = [one for one in known if one.handle in handles and one.user_id not in ids]
    aliases = handles - {one.handle for one in others if one.handle != named}
    return Identity(People.named((), ids, aliases) if ids or again else People.named(handles), theirs, others)


def _first_bearer(bearers: list[Account]) -> set[str]:
    """Two accounts never bear a handle at once: such ids are one, which a spreadsheet has rounded in some file."""
    return {one.user_id for one in bearers if one.first <= bearers[0].last}


def _accounts(sources: Iterable[Path]) -> list[Account]:
    """Earliest first."""
    with closing(duckdb.connect(config=CONFIG)) as connection:
        db = Db(connection)
        db.execute("CREATE TABLE seen (handle VARCHAR, user_id VARCHAR, first TIMESTAMPTZ, last TIMESTAMPTZ)")
        for source in sources:
            db.execute(
                f"""INSERT INTO seen SELECT coalesce({HANDLE_KEY}, ''), user_id, min(created_at), max(created_at)
                    FROM {files.sql_parquet(source)} WHERE reason IS NULL GROUP BY ALL"""
            )
        rows = db.rows(
            "SELECT handle, user_id, min(first) AS first, max(last) AS last FROM seen GROUP BY ALL ORDER BY 3, 2, 1"
        )
    handles = Counter(row["user_id"] for row in rows)
    return [Account(**row) for row in rows if is_user_id(row["user_id"]) and handles[row["user_id"]] <= _MOST_HANDLES]
