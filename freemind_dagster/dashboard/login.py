"""The password, when one is set."""

import hmac
import threading
import time

import streamlit as st

from freemind_dagster.dashboard import session

# Held by every attempt, so that guesses from many tabs are no faster than from one.
_attempt = threading.Lock()
_SECONDS_AFTER_A_MISS = 1


def is_needed() -> bool:
    return session.settings().dashboard_password is not None and not st.session_state.get("admitted")


def render() -> None:
    with st.container(horizontal_alignment="center"), st.form("login", width=420):
        st.title("FreeMind", anchor=False)
        name = st.text_input("Votre nom", session.remembered_name(), max_chars=session.NAME_LENGTH)
        given = st.text_input("Mot de passe", type="password", autocomplete="current-password")
        if not st.form_submit_button("Entrer", type="primary"):
            return
        if not _is_right(given):
            st.error("Ce n’est pas le bon mot de passe.")
        elif not name.strip():
            st.error("Donnez votre nom : il signe vos décisions.")
        else:
            st.session_state.update(admitted=True, reviewer=name.strip())
            st.rerun()


def _is_right(given: str) -> bool:
    password = session.settings().dashboard_password
    with _attempt:
        if password and hmac.compare_digest(given.encode(), password.get_secret_value().encode(errors="replace")):
            return True
        time.sleep(_SECONDS_AFTER_A_MISS)
    return False
