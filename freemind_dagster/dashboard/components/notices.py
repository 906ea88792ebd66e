"""Messages from a button's callback, which runs before the page is drawn."""

import time
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec

import streamlit as st

from freemind_dagster.dashboard import messages
from freemind_dagster.dashboard.components import browser, safe
from freemind_dagster.domain.errors import FreeMindError

P = ParamSpec("P")


def guarded(callback: Callable[P, object]) -> Callable[P, None]:
    """Keep an error for `show`, instead of a traceback."""

    @wraps(callback)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            callback(*args, **kwargs)
        except FreeMindError as error:
            st.session_state["error"] = messages.in_french(error)

    return wrapper


def confirm(message: str) -> None:
    """In the project's own words only: a toast reads Markdown."""
    st.session_state["confirmation"] = message


def show() -> None:
    # Always a container, so that what follows keeps its place and its state.
    with st.container():
        if error := st.session_state.pop("error", None):
            browser.scroll_here(time.time())  # the button may be far below
            safe.notice("error", error)
    if confirmation := st.session_state.pop("confirmation", None):
        st.toast(confirmation, icon=":material/check:", duration=2)


def conflict(lines: Sequence[str], keep: Callable[[], object], replace: Callable[[], object] | None) -> None:
    """Somebody else decided first. `keep` drops this person's decision, and `replace` saves it after all."""
    browser.scroll_here(lines)
    safe.notice("warning", "\n".join(lines))
    with st.container(horizontal=True):
        st.button("Garder sa décision", key="keep_theirs", on_click=guarded(keep))
        if replace:
            st.button("La remplacer par la mienne", key="overwrite", on_click=guarded(replace))
