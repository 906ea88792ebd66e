"""What Streamlit leaves to the browser: the buttons' keys, and the place to scroll to.

A button's `shortcut` is shown by Streamlit but handled by browser.js. Streamlit's own handler knows neither AZERTY's
digits nor the keypad, and takes a key that bounces or is held for several presses. A text field whose
widget key starts with `field-N:` gets the focus with N, and leaves it with Escape.
"""

from pathlib import Path
from zlib import crc32

import streamlit as st

from freemind_dagster.dashboard.components import safe


def install() -> None:
    st.html(Path(__file__).with_name("tweets.css"))
    st.html(f"<script>{Path(__file__).with_name('browser.js').read_text()}</script>", unsafe_allow_javascript=True)


def scroll_here(name: object | None) -> None:
    """A mark that takes no room. With None it does nothing, but what follows keeps its place and its state."""
    safe.show(None if name is None else _mark(name), classes="fm-mark")


def _mark(name: object) -> safe.Html:
    """The page scrolls to this mark when it appears, and again whenever `name` changes."""
    return safe.tag("span", classes=f"fm-here fm-place-{crc32(str(name).encode(errors='replace'))}")


def note_open(tweet_id: str) -> None:
    st.session_state["last_open"] = tweet_id


def if_last_open(tweet_id: str) -> safe.Html | None:
    """For a list: the mark that brings the reader back to the tweet that they come from."""
    if st.session_state.get("last_open") != tweet_id:
        return None
    del st.session_state["last_open"]
    return _mark(tweet_id)
