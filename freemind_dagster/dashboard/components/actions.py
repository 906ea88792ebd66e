"""What a reviewer does in the explorer. A click and a replayed step go through the same functions."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import declared
from freemind_dagster.domain.labels import Label, Value
from freemind_dagster.exports.tweets import export_tweets
from freemind_dagster.review.suggestions import CLEAR, Suggestions
from freemind_dagster.review.workflows import OPEN, Step
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.queries import current_tables, explorer, search
from freemind_dagster.storage.queries.filters import BadFilter, Filters, as_param

DEFAULTS = {"author_kind": "customer"}
# They may name a customer, so they are recorded beside tweets whose erasure takes them along.
_FREE_TEXT = ("author", "search")


@dataclass
class Download:
    """An export that is ready. It uses no Streamlit state, as the click that fetches it is served outside the page."""

    home: Home
    name: str
    filters: Filters
    verbatim: bool
    _content: bytes = b""
    _version: tuple[int, str] | None = None

    def content(self) -> bytes:
        """Written again if anybody has decided, or a run has ended, since the last time."""
        version = reviews.last_id(self.home.journal), current_tables.version(self.home)
        if version != self._version:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, self.name)
                export_tweets(self.home, path, self.filters, verbatim=self.verbatim)
                self._content, self._version = path.read_bytes(), version
        return self._content


def suggestions() -> Suggestions:
    return Suggestions(session.home().journal, session.settings(), session.reviewer())


def filters() -> Filters:
    """From the URL. A wrong value is dropped from it, and said."""
    while True:
        try:
            params = st.query_params.to_dict()
            # A tweet that is asked for by its link is found whoever wrote it.
            given = params if search.names_a_tweet(params.get("search", "")) else DEFAULTS | params
            return Filters.parse(given, declared.labels())
        except BadFilter as error:
            st.session_state["error"] = (
                f"Le filtre « {error.name} » est invalide ou en contredit un autre : il est ignoré."
            )
            del st.query_params[error.name]


def order() -> str:
    chosen = st.query_params.get("order", "")
    return chosen if chosen in explorer.ORDERS else "recent"


def page() -> int:
    number = st.query_params.get("page", "")
    return int(number) if number.isdecimal() and len(number) < 10 else 1


def set_filters(changes: Mapping[str, object]) -> None:
    params = {name: as_param(value).strip() for name, value in changes.items()}
    merged = st.query_params.to_dict() | params | {"page": "", "tweet": ""}
    st.query_params.from_dict({name: text for name, text in merged.items() if text != DEFAULTS.get(name, "")})
    tweets = []
    if any(params.get(name) for name in _FREE_TEXT):
        tweets = [row["id"] for row in listing().rows]
        if not tweets:
            return
    _record(Step("filter", tuple(sorted(params.items()))), tweets)


def clear_filters() -> None:
    st.query_params.clear()
    _record(CLEAR)


def listing() -> explorer.Listing:
    chosen = filters()
    with session.read() as db:
        return explorer.listing(db, chosen, order(), page())


def open_tweet(tweet_id: str) -> None:
    st.query_params["tweet"] = tweet_id
    _record(OPEN, [tweet_id])


def close_tweet() -> None:
    st.query_params.pop("tweet", None)


def note_correction(tweet_ids: list[str], changes: Mapping[Label, Value]) -> None:
    _record(Step("correct", tuple((label, as_param(value)) for label, value in sorted(changes.items()))), tweet_ids)


def export(kind: str, *, verbatim: bool = False) -> None:
    download = Download(session.home(), f"tweets.{kind}", filters(), verbatim)
    download.content()  # now, while a refusal can be shown
    st.session_state["download"] = download
    _record(Step("export", (("format", kind), ("verbatim", as_param(verbatim)))))


def _record(step: Step, tweets: list[str] | None = None) -> None:
    suggestions().record(step, tweets or ())
    st.session_state.pop("offer", None)
    st.session_state["acted"] = True
