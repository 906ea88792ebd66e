"""A row of figures, which wraps on a narrow screen."""

from collections.abc import Iterable

import streamlit as st


def row(figures: Iterable[tuple[str, str, str | None]]) -> None:
    """Each has a name, a value and maybe an explanation, in the project's own words."""
    with st.container(horizontal=True, gap="xsmall"):
        for name, value, meaning in figures:
            st.metric(name, value, help=meaning, border=True)
