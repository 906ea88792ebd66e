"""What every page needs: the settings, the home, its tables and the reviewer's name."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from freemind_dagster.review.reviewer import default_reviewer
from freemind_dagster.settings import Settings, load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.warehouse.connection import Db


def settings() -> Settings:
    return load_settings()


def home() -> Home:
    return Home(settings().home)


@contextmanager
def read() -> Iterator[Db]:
    """The tables, with the latest decisions in `tweets_enriched`. Fetch, leave the block, then draw."""
    with current_tables.read(home()) as db:
        yield db


def has_tweets() -> bool:
    return current_tables.has_tweets(home())


def reviewer() -> str:
    """The name given to `login`, which stands before every page. A page run on its own signs as a command would."""
    return str(st.session_state.get("reviewer") or default_reviewer(settings()))
