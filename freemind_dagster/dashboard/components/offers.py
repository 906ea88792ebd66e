"""Offering a workflow at the foot of the explorer, and replaying it."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import streamlit as st

from freemind_dagster.dashboard import wording
from freemind_dagster.dashboard.components import actions, deciding, editor, filter_bar, notices, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import ADAPTERS, LABELS, Label, Value
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.review.replay import Replay
from freemind_dagster.review.suggestions import Offer
from freemind_dagster.review.workflows import Step, Workflow

_STEPS_SHOWN = 3
SECONDS_PER_STEP = 0.7
_ENDINGS = {"completed": "Parcours terminé", "stopped": "Parcours arrêté", "failed": "Parcours interrompu"}


def worded(step: Step) -> str:
    """Untrusted text, since it may quote a search."""
    if step.kind == "open":
        return "Ouvrir un tweet"
    if step.kind == "correct":
        return f"Corriger — {wording.changes(_changes(step))}"
    if step.kind == "export":
        return f"Exporter en {dict(step.details)['format']}"
    parts = (f"{filter_bar.TITLES[name]} : {filter_bar.worded(name, text) or 'tous'}" for name, text in step.details)
    return f"Filtrer — {', '.join(parts)}"


def name_of(workflow: Workflow) -> str:
    verbs = {"open": "lire", "correct": "corriger", "export": "exporter"}
    subjects = [
        filter_bar.worded(name, text)
        if name in ("type_probleme", "categorie", "sentiment", "last_days", "search")
        else f"{filter_bar.TITLES[name].lower()} {filter_bar.worded(name, text).lower()}"
        for step in workflow.steps
        if step.kind == "filter"
        for name, text in step.details
        if text
    ]
    doing = ", ".join(dict.fromkeys(verbs[step.kind] for step in workflow.steps if step.kind in verbs)) or "filtrer"
    return doing.capitalize() + (f" ({', '.join(subjects)})" if subjects else "")


def _changes(step: Step) -> dict[Label, Value]:
    texts = dict(step.details)
    return {label: ADAPTERS[label].validate_python(texts[label]) for label in LABELS if label in texts}


def render() -> None:
    """Last on the page: a replay moves on once the previous step has been drawn."""
    replay: Replay | None = st.session_state.get("replay")
    if st.session_state.pop("acted", False):
        if replay:  # the reviewer has taken over
            replay.stop()
            replay = st.session_state["replay"] = None
        if offer := actions.suggestions().offer():
            st.session_state["offer"] = offer
    with st.bottom:
        if replay:
            _replay(replay)
        elif "offer" in st.session_state:
            _offer()
    if replay and replay.state == "running":
        time.sleep(SECONDS_PER_STEP)
        _advance(replay)
        st.rerun()


@st.fragment(run_every=1)
def _offer() -> None:
    offer: Offer | None = st.session_state.get("offer")
    if offer is None:
        st.rerun()
    seconds = (offer.expires_at - datetime.now(UTC)).total_seconds()
    if seconds <= 0:
        actions.suggestions().answer(st.session_state.pop("offer"), "expired")
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        progress = f"{offer.done} étapes faites sur {len(offer.workflow.steps)}"
        safe.show(
            tag("b", f"Continuer ce parcours ? {name_of(offer.workflow)}"),
            tag(
                "div",
                f"Confiance {french.percent(offer.confidence)} · {progress} · {math.ceil(seconds)} s",
                classes="fm-muted",
            ),
            _steps([(worded(step), "neutral") for step in offer.remaining[:_STEPS_SHOWN]]),
        )
        st.button("Continuer", key="accept_offer", type="primary", on_click=_accept)
        st.button("Non merci", key="reject_offer", on_click=_reject)


def _steps(steps: Sequence[tuple[str, str]]) -> safe.Html:
    return tag("div", *(tag("span", text, classes=f"fm-chip fm-{tone}") for text, tone in steps), classes="fm-chips")


@notices.guarded
def _accept() -> None:
    suggestions = actions.suggestions()
    if (offer := st.session_state.pop("offer", None)) and suggestions.answer(offer, "accepted"):
        st.session_state["replay"] = Replay(suggestions, offer)
        st.session_state["replay_opened"] = {st.query_params.get("tweet")}


@notices.guarded
def _reject() -> None:
    if offer := st.session_state.pop("offer", None):
        actions.suggestions().answer(offer, "rejected")


def _replay(replay: Replay) -> None:
    steps = replay.offer.remaining
    current = {"failed": "error", "stopped": "neutral"}.get(replay.state, "info")
    marked = [
        (f"✓ {worded(step)}", "success")
        if place < replay.made
        else (worded(step), current if place == replay.made else "neutral")
        for place, step in enumerate(steps)
    ]
    title = _ENDINGS.get(replay.state, "Parcours en cours")
    if replay.state == "asking":
        title = f"Changer les étiquettes de ce tweet ? {wording.changes(_changes(steps[replay.made]))}"
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        safe.show(tag("b", title), replay.failure and f" : {replay.failure}", _steps(marked))
        if replay.state == "asking":
            st.button("Oui, corriger", key="confirm_step", type="primary", on_click=_advance, args=(replay, True))
        if replay.is_over:
            st.button("Fermer", key="close_replay", on_click=st.session_state.pop, args=("replay", None))
        else:
            st.button("Arrêter", key="stop_replay", on_click=notices.guarded(replay.stop))


@notices.guarded
def _advance(replay: Replay, confirmed: bool = False) -> None:
    replay.advance(_make, confirmed=confirmed)
    st.session_state.pop("acted", None)


def _make(step: Step) -> None:
    details = dict(step.details)
    if step.kind == "filter":
        actions.set_filters(details)
        if not actions.listing().total:
            raise FreeMindError("aucun tweet ne correspond à ces filtres.")
    elif step.kind == "open":
        opened = st.session_state["replay_opened"]
        waiting = [row for row in actions.listing().rows if row["id"] not in opened and row["label_source"] != "human"]
        if not waiting:
            raise FreeMindError("cette page n’a plus de tweet à relire.")
        opened.add(waiting[0]["id"])
        actions.open_tweet(waiting[0]["id"])
    elif step.kind == "correct":
        _correct(_changes(step))
    else:
        actions.close_tweet()
        actions.export(details["format"], verbatim=details["verbatim"] == "true")


def _correct(changes: dict[Label, Value]) -> None:
    case = editor.shown_case()
    if case is None or case.id != st.query_params.get("tweet"):
        raise FreeMindError("aucun tweet n’est ouvert.")
    try:
        labels = amend(case.row, changes)
    except Unfit:
        raise FreeMindError("cette correction ne convient pas aux autres étiquettes du tweet.") from None
    if not deciding.save({case.id: labels}, case.seen):
        raise FreeMindError("quelqu’un d’autre vient de décider pour ce tweet.")
    actions.note_correction([case.id], changes)
