"""A user's own SQL on the published tables."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.storage import memory
from freemind_dagster.storage.db import CONFIG, Db
from freemind_dagster.storage.home import Home


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def published(home: Home) -> Iterator[Db]:
    """A read-only connection to `freemind.duckdb`."""
    if not home.published.exists():
        raise InputError(f"Nothing is published in {home.root} yet. Start with `freemind run FILE`.")
    with ExitStack() as stack:
        try:
            connection = duckdb.connect(home.published, read_only=True, config=CONFIG)
        except duckdb.Error:
            # Somebody has it open for writing, or left a log that isn't its own: a private copy has neither problem.
            connection = _open_copy(home, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        db = Db(stack.enter_context(closing(connection)))
        memory.make_room(db)
        yield db


def _open_copy(home: Home, folder: Path) -> duckdb.DuckDBPyConnection:
    try:
        copy = shutil.copyfile(home.published, folder / home.published.name)
        return duckdb.connect(copy, read_only=True, config=CONFIG)
    except (OSError, duckdb.Error) as error:
        raise FreeMindError(
            f"{home.published} can't be read: {error} Delete it, and `freemind run` will publish it again."
        ) from error


@contextmanager
def run_query(home: Home, sql: str) -> Iterator[Result]:
    with published(home) as db:
        try:
            cursor = db.connection.execute(sql)
            if cursor is None or cursor.description is None:
                raise InputError("The query is empty. Try: SELECT * FROM tweets_enriched LIMIT 5")
            batches = iter(lambda: cursor.fetchmany(2_000), [])
            yield Result([column[0] for column in cursor.description], (row for batch in batches for row in batch))
        except duckdb.Error as error:
            raise InputError(f"The query failed. {error}") from error
