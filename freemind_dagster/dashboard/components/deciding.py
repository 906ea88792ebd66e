"""Saving and undoing decisions from any page, and showing their conflicts."""

from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from freemind_dagster.dashboard import session, wording
from freemind_dagster.dashboard.components import notices, safe
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import Labels
from freemind_dagster.review import decisions
from freemind_dagster.storage.journal.reviews import Review

_CONFLICTS_SHOWN = 5


class _Clash(NamedTuple):
    theirs: list[Review]
    mine: dict[str, Labels | None]
    """Empty after an undo, which can't be forced."""
    note: str | None


def save(labels: Mapping[str, Labels | None], seen: int, note: str | None = None) -> list[str]:
    """Returns the ids of the tweets that were saved."""
    outcome = decisions.decide(session.home().journal, labels, reviewer=session.reviewer(), seen=seen, note=note)
    mine = {review.tweet_id: labels[review.tweet_id] for review in outcome.conflicts}
    _after(_Clash(outcome.conflicts, mine, note))
    if outcome.saved:
        notices.confirm(french.counted(len(outcome.saved), "décision enregistrée"))
    return outcome.saved


def _after(clash: _Clash) -> None:
    for stale in ("editing", "download", "reviewing"):
        st.session_state.pop(stale, None)
    st.session_state["clash"] = clash
    # Part of the widgets' keys, so that a decision empties the forms and the selections.
    st.session_state["decisions"] = count() + 1


def count() -> int:
    return int(st.session_state.get("decisions", 0))


@notices.guarded
def _undo() -> None:
    outcome = decisions.undo(session.home().journal, session.reviewer())
    _after(_Clash(outcome.conflicts, {}, None))
    if outcome.saved:
        notices.confirm(french.counted(len(outcome.saved), "décision annulée"))
    if len(outcome.saved) == 1:
        st.session_state["reviewing"] = outcome.saved[0]


def undo_button() -> None:
    made = len(decisions.undoable(session.home().journal, session.reviewer()))
    label = f"Annuler mon lot de {made}" if made > 1 else "Annuler ma dernière décision"
    st.button(label, key="undo", icon=":material/undo:", shortcut="U", disabled=not made, on_click=_undo)


def conflicts() -> None:
    clash: _Clash | None = st.session_state.get("clash")
    with st.container():
        if not clash or not clash.theirs:
            return
        lines = [f"Conflit sur {french.counted(len(clash.theirs), 'tweet')} : rien n’y a été changé."]
        for review in clash.theirs[:_CONFLICTS_SHOWN]:
            lines.append(f"Tweet {review.tweet_id} : {review.reviewer} a décidé « {wording.summary(review.labels)} ».")
            if clash.mine:
                lines[-1] += f" Vous proposiez « {wording.summary(clash.mine[review.tweet_id])} »."
        safe.notice("warning", "\n".join(lines))
        with st.container(horizontal=True):
            st.button("Garder sa décision", key="keep_theirs", on_click=st.session_state.pop, args=("clash", None))
            if clash.mine:
                arguments = (clash.mine, max(review.id for review in clash.theirs), clash.note)
                st.button("La remplacer par la mienne", key="overwrite", on_click=notices.guarded(save), args=arguments)
