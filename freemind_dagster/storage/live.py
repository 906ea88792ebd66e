"""The tables as people expect them: `tweets_enriched` shows a decision before any run has copied it."""

from collections.abc import Iterator
from contextlib import contextmanager

from freemind_dagster.storage.db import Db
from freemind_dagster.storage.home import Home


@contextmanager
def read(home: Home) -> Iterator[Db]:
    with home.warehouse.read() as db:
        yield db


def has_tweets(home: Home) -> bool:
    if not home.warehouse.exists():
        return False
    with read(home) as db:
        return bool(db.value("SELECT EXISTS (FROM tweets_enriched)"))
