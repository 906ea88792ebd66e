"""What every page needs: the settings, the home, its tables and the reviewer's name."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

import streamlit as st

from freemind_dagster.review.reviewer import default_reviewer
from freemind_dagster.settings import Settings, load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables
from freemind_dagster.storage.warehouse.connection import Db

NAME_LENGTH = 60
_COOKIE = "freemind_reviewer"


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
    return str(st.session_state.get("reviewer") or "").strip() or remembered_name() or default_reviewer(settings())


def remembered_name() -> str:
    cookie = st.context.cookies.get(_COOKIE)
    return unquote(cookie)[:NAME_LENGTH].strip() if isinstance(cookie, str) else ""


def ask_reviewer() -> None:
    st.session_state.setdefault("reviewer", reviewer())
    st.text_input(
        "Votre nom", key="reviewer", max_chars=NAME_LENGTH, help="Il signe vos décisions.", persist_state="session"
    )
    if remembered_name() or reviewer() != default_reviewer(settings()):
        # A reload starts a new session, which would otherwise sign with the default name.
        cookie = f"{_COOKIE}={quote(reviewer(), safe='', errors='replace')}; max-age=31536000; path=/; samesite=strict"
        st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)
