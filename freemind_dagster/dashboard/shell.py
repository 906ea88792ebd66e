"""What surrounds every page."""

from pathlib import Path

import streamlit as st

from freemind_dagster.dashboard import login, messages, navigation
from freemind_dagster.dashboard.components import browser, fields, safe, status_bar
from freemind_dagster.domain.errors import FreeMindError


def main() -> None:
    # Without an icon of its own, the tab would fetch each page's icon from Google.
    logo = Path(__file__).with_name("logo.svg").read_text()
    st.set_page_config(page_title="FreeMind", page_icon=logo, layout="wide", initial_sidebar_state=220)
    st.logo(logo)
    st.html(Path(__file__).with_name("style.css"))
    try:
        locked = login.is_needed()
        page = navigation.current(hidden=locked)
        if locked:
            login.render()
            return
        with st.sidebar:
            login.signature()
            browser.install()
        header = st.container(key="status")
        try:
            page.run()
        except FreeMindError as error:
            _refuse(error)
        with header:  # last, so that no page waits for it
            status_bar.render()
    except FreeMindError as error:
        _refuse(error)
    fields.note_page_drawn()


def _refuse(error: FreeMindError) -> None:
    safe.notice("error", messages.in_french(error))
