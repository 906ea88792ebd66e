"""Signing in and out: a name for each person, and the team's password when one is set."""

import hmac
import threading
import time
from urllib.parse import quote, unquote

import streamlit as st

from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import safe

_NAME_LENGTH = 60
_COOKIE = "freemind_reviewer"
_COOKIE_SECONDS = 365 * 24 * 3600
# Held by every attempt, so that guesses from many tabs are no faster than from one.
_attempt = threading.Lock()
_SECONDS_AFTER_A_MISS = 1


def is_needed() -> bool:
    if "reviewer" not in st.session_state and session.settings().dashboard_password is None and (name := _known_name()):
        st.session_state["reviewer"] = name
    return "reviewer" not in st.session_state


def _known_name() -> str:
    """Never the system's user name, which everybody who reaches this server would share."""
    if st.session_state.get("signed_out"):  # `st.context` keeps the cookies that the tab was opened with
        return ""
    cookie = st.context.cookies.get(_COOKIE)
    return _tidy(unquote(cookie) if isinstance(cookie, str) else "") or session.settings().reviewer or ""


def _tidy(name: str) -> str:
    return " ".join(safe.plain(name).split())[:_NAME_LENGTH]


def render() -> None:
    if st.session_state.get("signed_out"):
        _remember("")
    locked = session.settings().dashboard_password is not None
    st.space("small")
    with st.container(horizontal_alignment="center"), st.form("login", width=420):
        st.title("FreeMind", anchor=False)
        name = _tidy(st.text_input("Votre nom", _known_name(), max_chars=_NAME_LENGTH, autocomplete="name"))
        safe.caption("Il signe vos décisions : prenez-en un que personne d’autre n’utilise dans l’équipe.")
        given = st.text_input("Mot de passe", type="password", autocomplete="current-password") if locked else ""
        if not st.form_submit_button("Entrer", type="primary"):
            return
        if locked and not _is_right(given):
            st.error("Ce n’est pas le bon mot de passe.")
        elif not name:
            st.error("Donnez votre nom pour entrer.")
        else:
            st.session_state["reviewer"] = name
            st.rerun()


def _is_right(given: str) -> bool:
    password = session.settings().dashboard_password
    with _attempt:
        if password and hmac.compare_digest(given.encode(), password.get_secret_value().encode(errors="replace")):
            return True
        time.sleep(_SECONDS_AFTER_A_MISS)
    return False


def signature() -> None:
    """Who is signed in, and the way out."""
    with st.container(gap=None):
        safe.show("Vous êtes ", safe.tag("b", session.reviewer()), classes="fm-text")
        st.button("Se déconnecter", key="sign_out", type="tertiary", icon=":material/logout:", on_click=_sign_out)
        _remember(session.reviewer())


def _sign_out() -> None:
    """The next person finds no form, tick or conflict of this one's."""
    st.session_state.clear()
    st.session_state["signed_out"] = True


def _remember(name: str) -> None:
    """In the browser, since a reload starts a new session. An empty name is forgotten."""
    value, seconds = quote(name, safe="", errors="replace"), _COOKIE_SECONDS if name else 0
    cookie = f"{_COOKIE}={value}; max-age={seconds}; path=/; samesite=strict"
    st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)
