"""Saving and undoing decisions from any page, and showing their conflicts."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import streamlit as st

from freemind_dagster.dashboard import messages, session
from freemind_dagster.dashboard.components import declared, notices
from freemind_dagster.domain import french
from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.labels import Labels
from freemind_dagster.review import decisions
from freemind_dagster.storage.journal.reviews import Review

_CONFLICTS_SHOWN = 5


class _Clash(NamedTuple):
    theirs: list[Review]
    mine: dict[str, Labels | None]
    """Empty after an undo, which can't be forced."""
    note: str | None
    values: Chosen | None = None


def save(
    labels: Mapping[str, Labels | None], seen: int, note: str | None = None, values: Chosen | None = None
) -> list[str]:
    """`values` are for declared labels. Returns the ids of the tweets that were saved."""
    outcome = decisions.decide(
        session.home().journal, labels, reviewer=session.reviewer(), seen=seen, note=note, declared=values
    )
    mine = {review.tweet_id: labels[review.tweet_id] for review in outcome.conflicts}
    _after(_Clash(outcome.conflicts, mine, note, values))
    st.session_state["just_saved"] = outcome.saved
    if outcome.saved:
        again = " déjà" if outcome.saved == outcome.repeated else ""
        notices.confirm(
            french.counted(len(outcome.saved), f"décision{again} enregistrée", f"décisions{again} enregistrées")
        )
    return outcome.saved


def _after(clash: _Clash) -> None:
    for stale in ("editing", "reviewing"):
        st.session_state.pop(stale, None)
    st.session_state["clash"] = clash
    # Part of the widgets' keys, so that a decision empties the forms.
    st.session_state["decisions"] = count() + 1


def count() -> int:
    return int(st.session_state.get("decisions", 0))


@notices.guarded
def _undo(shown: list[Review]) -> None:
    outcome = decisions.undo(session.home().journal, session.reviewer(), shown)
    _after(_Clash(outcome.conflicts, {}, None))
    if not outcome.saved and not outcome.conflicts:
        raise messages.Refusal(
            "Rien n’a été annulé : votre dernière décision n’est plus celle que cette page montrait."
        )
    if outcome.saved:
        notices.confirm(french.counted(len(outcome.saved), "décision annulée"))
    if len(outcome.saved) == 1:
        st.session_state["reviewing"] = outcome.saved[0]


def undo_button(*, with_key: bool = False, about: str | None = None) -> None:
    """`with_key` is for a page that shows what the key undoes. With `about`, only that tweet's decision is offered."""
    made = decisions.undoable(session.home().journal, session.reviewer())
    if about and about not in (review.tweet_id for review in made):
        return
    st.button(
        f"Annuler mon lot de {len(made)}" if len(made) > 1 else "Annuler ma dernière décision",
        key=f"undo:{made[0].id if made else 0}:{with_key}",
        icon=":material/undo:",
        shortcut="U" if with_key else None,
        disabled=not made,
        on_click=_undo,
        args=(made,),
    )


def conflicts() -> None:
    clash: _Clash | None = st.session_state.get("clash")
    with st.container():
        if not clash or not clash.theirs:
            return
        lines = [f"Conflit sur {french.counted(len(clash.theirs), 'tweet')} : rien n’y a été changé."]
        for review in clash.theirs[:_CONFLICTS_SHOWN]:
            theirs = declared.summary(review.labels, review.declared)
            lines.append(f"Tweet {review.tweet_id} : {review.reviewer} a décidé « {theirs} ».")
            if clash.mine:
                lines[-1] += f" Vous proposiez « {declared.summary(clash.mine[review.tweet_id], clash.values or {})} »."
        replace = partial(save, clash.mine, max(review.id for review in clash.theirs), clash.note, clash.values)
        notices.conflict(lines, lambda: st.session_state.pop("clash", None), replace if clash.mine else None)
