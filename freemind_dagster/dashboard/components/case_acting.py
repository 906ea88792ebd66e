"""What a person does on the page of cases, and what they are told if somebody else did something first."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from freemind_dagster.dashboard import messages, session
from freemind_dagster.dashboard.components import notices
from freemind_dagster.desk.cases import actions
from freemind_dagster.domain import french
from freemind_dagster.domain.cases import LAPSED, STATUSES
from freemind_dagster.storage.queries import cases
from freemind_dagster.storage.rows import Row

STATUS = {"ouvert": "Ouvert", "en_attente": "En attente", "resolu": "Résolu", LAPSED: "Expiré"}
_CONFLICTS_SHOWN = 5


class _Clash(NamedTuple):
    theirs: list[Row]
    again: Callable[[], None] | None


class _Done(NamedTuple):
    cases: list[Row]
    """As they were before."""
    fields: Row
    seen: int


def go(**params: str | None) -> None:
    """The view, the page and the open case are in the address. None takes one out."""
    for name, value in params.items():
        if value is None:
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = value
    for stale in ("case_seen", "case_clash"):
        st.session_state.pop(stale, None)


def held(case: Row, seen: int) -> int:
    """The `seen` of when the case was opened: leaving a text field redraws the page just before the click arrives."""
    if st.session_state.get("case_seen", (None,))[0] != case["case_id"]:
        st.session_state["case_seen"] = (case["case_id"], seen)
    return int(st.session_state["case_seen"][1])


def in_words(action: Row) -> str:
    if action["move"] != "set":
        return f"{action['actor']} a {'scindé le dossier' if action['move'] == 'split' else 'fusionné deux dossiers'}"
    did = [
        f"l’a mis « {STATUS[action['status']].lower()} »" if action["status"] else None,
        None if action["owner"] is None else _handed(action),
        f"a noté : {action['note']}" if action["note"] else None,
    ]
    return f"{action['actor']} {', '.join(filter(None, did))}"


def _handed(action: Row) -> str:
    if action["owner"] == action["actor"]:
        return "l’a pris"
    return f"l’a confié à {action['owner']}" if action["owner"] else "l’a remis dans la file"


@notices.guarded
def change(shown: Sequence[Row], seen: int, fields: Row, then: str | None = None) -> None:
    """`then` is the case to go on to."""
    outcome = actions.change(session.home().journal, shown, session.reviewer(), seen, **fields)
    done = set(outcome.done)
    left = [case for case in shown if case["case_id"] not in done]
    go(**({"case": then} if then and not left else {}))
    if done:
        notices.confirm(french.counted(len(done), "dossier mis à jour", "dossiers mis à jour"))
    if done and fields.keys() - {"note"}:
        st.session_state["case_done"] = _Done([case for case in shown if case["case_id"] in done], fields, seen)
    if left:
        latest = max(action["event_id"] for action in outcome.conflicts)
        regrouped = any(action["move"] != "set" for action in outcome.conflicts)
        again = None if regrouped else partial(change, left, latest, fields, then)
        st.session_state["case_clash"] = _Clash(outcome.conflicts, again)


def _regrouped(outcome: actions.Outcome, confirmation: str) -> None:
    go(**({"case": outcome.done[0]} if outcome.done else {}))
    st.session_state.pop("case_done", None)
    if outcome.conflicts:
        st.session_state["case_clash"] = _Clash(outcome.conflicts, None)
    else:
        notices.confirm(confirmation)


@notices.guarded
def split(case: Row, seen: int, tweet_ids: Sequence[str]) -> None:
    if not 0 < len(tweet_ids) < len(case["tweet_ids"]):
        raise messages.Refusal("Pour scinder un dossier, choisissez certains de ses tweets, mais pas tous.")
    _regrouped(actions.split(session.home().journal, case, tweet_ids, session.reviewer(), seen), "Dossier scindé")


@notices.guarded
def merge(case: Row, seen: int, name: str) -> None:
    with cases.desk(session.settings()) as desk:
        other = desk.find(name.strip())
    if not other or other["case_id"] == case["case_id"]:
        raise messages.Refusal("Donnez le numéro d’un autre dossier, ou de l’un de ses tweets.")
    _regrouped(actions.merge(session.home().journal, case, other, session.reviewer(), seen), "Dossiers fusionnés")


@notices.guarded
def _undo(done: _Done) -> None:
    alike: dict[tuple[str, str], list[Row]] = {}
    for case in done.cases:
        status = STATUSES[0] if case["status"] == LAPSED else case["status"]
        alike.setdefault((status, case["owner"] or actions.NOBODY), []).append(case)
    conflicts = []
    for (status, owner), group in alike.items():
        before = {name: value for name, value in (("status", status), ("owner", owner)) if name in done.fields}
        conflicts += actions.change(session.home().journal, group, session.reviewer(), done.seen, **before).conflicts
    go(case=done.cases[0]["case_id"])
    st.session_state.pop("case_done", None)
    if conflicts:
        st.session_state["case_clash"] = _Clash(conflicts, None)
    else:
        notices.confirm("Action annulée")


def undo_button() -> None:
    done: _Done | None = st.session_state.get("case_done")
    st.button("Annuler", icon=":material/undo:", shortcut="U", disabled=not done, on_click=_undo, args=(done,))


def conflicts() -> None:
    clash: _Clash | None = st.session_state.get("case_clash")
    with st.container():
        if clash:
            lines = [f"Conflit sur {french.counted(len(clash.theirs), 'dossier')} : rien n’y a été changé."]
            lines += [f"Entre-temps, {in_words(action)}." for action in clash.theirs[:_CONFLICTS_SHOWN]]
            notices.conflict(lines, go, clash.again)
