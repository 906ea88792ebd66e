"""Forgetting without Dagster, and looking for what is left."""

import duckdb

from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.settings import load_settings


class NoHistory(Engine):
    """For a home that Dagster has never run in."""

    def erase_history(self, home):
        pass


class ErasesOnly(NoHistory):
    """The days that an erasure changes stay changed, to be looked at."""

    def materialise(self, run, known, days):
        pass


def forget(home, engine=None, **request):
    """`request` is such as `author="x"`, `tweet_ids=["1"]` or `before=date(...)`. Returns the ids that went."""
    settings = load_settings(home=home.root)
    traces, _ = operations.forget(
        settings, engine or NoHistory(), print, operations.Request(**request), lambda *_: None
    )
    return set(traces.ids)


def files_holding(home, *secrets):
    """The names of the home's files that hold any: as bytes, and through DuckDB for formats that compress text."""
    found = []
    for file in filter(lambda path: path.is_file(), sorted(home.root.rglob("*"))):
        content = file.read_bytes().decode(errors="ignore")
        if file.suffix == ".parquet":
            content += str(duckdb.connect().execute("SELECT t::VARCHAR FROM read_parquet(?) t", [str(file)]).fetchall())
        if file.suffix == ".duckdb":
            with duckdb.connect(file, read_only=True) as db:
                for (table,) in db.execute("SHOW TABLES").fetchall():
                    content += str(db.execute(f"SELECT t::VARCHAR FROM {table} t").fetchall())
        if any(secret.lower() in content.lower() for secret in secrets):
            found.append(file.name)
    return found
