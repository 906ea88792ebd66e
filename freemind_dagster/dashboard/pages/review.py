"""Relire: the queue, one tweet at a time or in bulk."""

from functools import partial
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import messages, session, wording
from freemind_dagster.dashboard.components import (
    browser,
    claims,
    debate_queue,
    deciding,
    editor,
    fields,
    filter_bar,
    notices,
    safe,
    tweet_table,
    tweet_view,
)
from freemind_dagster.dashboard.serving import jobs
from freemind_dagster.domain import french
from freemind_dagster.review import cases, decisions
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.queries import review_queue
from freemind_dagster.storage.queries.filters import Filters
from freemind_dagster.storage.queries.review_queue import Queue

_REASONS = {"fail": "Échecs", "warn": "Avertissements", "doubt": "Doutes", "untyped": "Problèmes sans type"}
_ORDERS = {"value": "Plus utiles à relire", **filter_bar.ORDERS}
_ONE, _BULK = "Un par un", "En lot"


def render() -> None:
    state, journal = st.session_state, session.home().journal
    seen = reviews.last_id(journal)
    skipped = decisions.skipped(journal, session.reviewer())
    filters = Filters(last_days=state.get("queue_days") or None, type_probleme=tuple(state.get("queue_types") or ()))
    with session.read() as db:
        queue = review_queue.read(
            db,
            session.settings().doubt_below,
            filters=filters,
            reasons=state.get("queue_reasons") or (),
            order=state.get("queue_order", "value"),
            last=skipped,
        )
    mode = _header(queue)
    notices.show()
    debate_queue.render()
    deciding.conflicts()
    if mode == _BULK and queue.rows:
        view = f"{filters.params()} {state.get('queue_reasons')} {state.get('queue_order', 'value')}"
        tweet_table.render(queue.rows, seen, view, _open)
    elif queue.rows or "reviewing" in state:
        _one(queue)
    else:
        st.success("Il n’y a rien à relire ici.")
    _publication()


def _release() -> None:
    st.session_state.pop("reviewing", None)


def _kept(key: str) -> dict[str, Any]:
    """The arguments of a widget that shapes the queue, and is found as it was left."""
    return {"key": key, "on_change": fields.while_shown(_release), "persist_state": "session"}


def _open(tweet_id: str) -> None:
    browser.note_open(tweet_id)
    st.session_state.update(reviewing=tweet_id, queue_mode=_ONE)


def _header(queue: Queue) -> str | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Relire", anchor=False)
        st.session_state.setdefault("queue_mode", _ONE)
        mode = st.segmented_control(
            "Mode",
            (_ONE, _BULK),
            required=True,
            key="queue_mode",
            label_visibility="collapsed",
            persist_state="session",
        )
        deciding.undo_button(with_key=mode == _ONE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.pills(
            "Motif",
            list(_REASONS),
            selection_mode="multi",
            format_func=lambda reason: f"{_REASONS[reason]} · {french.number(queue.counts[reason])}",
            label_visibility="collapsed",
            wrap=True,
            size="small",
            **_kept("queue_reasons"),
        )
        st.space("stretch")
        periods = {0: "Tout l’export"} | {int(days): words for days, words in filter_bar.CHOICES["last_days"].items()}
        with st.popover("Filtrer et trier", icon=":material/tune:"):
            st.selectbox("Période", list(periods), format_func=periods.__getitem__, **_kept("queue_days"))
            types = list(filter_bar.CHOICES["type_probleme"])
            st.multiselect(
                "Type de problème",
                types,
                None,
                wording.value,
                placeholder="Tous",
                select_all=False,
                **_kept("queue_types"),
            )
            st.selectbox("Tri", list(_ORDERS), format_func=_ORDERS.__getitem__, **_kept("queue_order"))
    return mode


def _one(queue: Queue) -> None:
    # The tweet stays until it is decided or skipped, even if the queue moves meanwhile.
    if "reviewing" not in st.session_state:
        st.session_state["reviewing"] = claims.take(session.reviewer(), [row["id"] for row in queue.rows])
    case = cases.load(session.home(), session.settings().accounts, st.session_state["reviewing"])
    if case is None:
        _release()
        st.rerun()
    claims.take(session.reviewer(), [case.id])  # it may have come from an undo or from the list
    case = editor.hold(case)
    browser.scroll_here(case.id)
    left, right = st.columns(2, gap="medium")
    with left:
        safe.show(tweet_view.chips(case.row))
        tweet_view.thread(case, brief=True)
        if sentences := tweet_view.trace_sentences(case.trace):
            safe.notice(tweet_view.TONE[case.row["checker_status"]], "\n".join(sentences))
        if case.history:
            tweet_view.history(case)
        with st.container(key="details"):
            tweet_view.answers(case)
    with right, st.container(border=True):
        editor.render(partial(_skip_button, case.id))


def _skip_button(tweet_id: str) -> None:
    @notices.guarded
    def skip() -> None:
        decisions.skip(session.home().journal, tweet_id, session.reviewer())
        _release()

    st.button("Passer", key=f"skip:{tweet_id}", icon=":material/skip_next:", shortcut="P", on_click=skip)


def _publication() -> None:
    status = jobs.publication(session.home()).status()
    if status and not status.running and status.exit_code:
        cause = messages.in_french("\n".join(status.lines[-2:]))
        safe.notice("warning", f"Les décisions sont enregistrées, mais pas encore dans freemind.duckdb.\n{cause}")
