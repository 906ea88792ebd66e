"""Keeps a field that has left the page from acting.

Until it hears that a page is complete, the browser sends the fields of the page before with each press. Streamlit has
forgotten their values by then, takes each for a change, and calls its `on_change`.
"""

from collections.abc import Callable

import streamlit as st

_DRAWN = "pages_drawn"


def note_page_drawn() -> None:
    st.session_state[_DRAWN] = st.session_state.get(_DRAWN, 0) + 1


def while_shown(on_change: Callable[[], object]) -> Callable[[], None]:
    """For every `on_change`: it is called until a whole page has been drawn without its field."""
    own_page = st.session_state.get(_DRAWN, 0) + 1

    def changed() -> None:
        if st.session_state.get(_DRAWN, 0) <= own_page:
            on_change()

    return changed
