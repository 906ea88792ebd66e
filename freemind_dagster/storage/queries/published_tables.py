"""The published tables, and a user's own SQL on them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import duckdb

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.warehouse import migrations, wide_rows
from freemind_dagster.storage.warehouse.connection import CONFIG, Db

if TYPE_CHECKING:
    import pandas as pd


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
        wide_rows.make_room(db)
        migrations.read_as_current(db)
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
    with _executed(home, sql) as cursor:
        batches = iter(lambda: cursor.fetchmany(2_000), [])
        yield Result([column[0] for column in cursor.description], (row for batch in batches for row in batch))


def data_frame(home: Home, sql: str) -> "pd.DataFrame":
    with _executed(home, sql) as cursor:
        return cursor.df()


@contextmanager
def _executed(home: Home, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with published(home) as db:
        try:
            cursor = db.connection.execute(sql)
            if cursor is None or cursor.description is None:
                raise InputError("The query is empty. Try: SELECT * FROM tweets_enriched LIMIT 5")
            yield cursor
        except duckdb.Error as error:
            raise InputError(f"The query failed. {error}") from error
